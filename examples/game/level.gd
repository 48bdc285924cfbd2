class_name Level
extends Node
## Counts the lights that are left, and moves on when the last is gathered.

@export var goal := "Gather the lights"
@export_file("*.tscn") var next_scene := "res://menu.tscn"
@export var status: Label

var lights_left := 0


func _ready() -> void:
	for light: Node in get_tree().get_nodes_in_group(&"lights"):
		lights_left += 1
		light.connect(&"body_entered", _on_light_touched.bind(light))
	_show_status()


func _on_light_touched(body: Node, light: Node) -> void:
	if not body.is_in_group(&"player") or light.is_queued_for_deletion():
		return
	light.queue_free()
	lights_left -= 1
	_show_status()
	if lights_left == 0:
		get_tree().change_scene_to_file.call_deferred(next_scene)


func _show_status() -> void:
	status.text = "%s: %d left" % [goal, lights_left]
