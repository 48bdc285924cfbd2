extends RigidBody3D
## Rolls where the arrow keys push it, and comes back if it falls off.

const FALL_LIMIT := -6.0

@export var push := 9.0

@onready var _start := transform


func _integrate_forces(state: PhysicsDirectBodyState3D) -> void:
	var input := Input.get_vector(&"ui_left", &"ui_right", &"ui_up", &"ui_down")
	state.apply_central_force(Vector3(input.x, 0.0, input.y) * push)
	if state.transform.origin.y < FALL_LIMIT:
		state.transform = _start
		state.linear_velocity = Vector3.ZERO
		state.angular_velocity = Vector3.ZERO
