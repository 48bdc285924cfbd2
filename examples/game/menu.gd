extends Control

@onready var _play: Button = %Play


func _ready() -> void:
	_play.grab_focus()


func _on_play_pressed() -> void:
	get_tree().change_scene_to_file("res://meadow.tscn")
