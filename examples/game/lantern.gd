class_name Lantern
extends CharacterBody2D

@export var speed := 260.0


func _physics_process(_delta: float) -> void:
	velocity = Input.get_vector(&"ui_left", &"ui_right", &"ui_up", &"ui_down") * speed
	move_and_slide()
	position = position.clamp(Vector2.ZERO, get_viewport_rect().size)
