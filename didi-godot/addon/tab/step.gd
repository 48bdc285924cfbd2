@tool
extends RefCounted
## One line of a report of `didi setup` or `didi doctor`.

const Fields := preload("fields.gd")

var name: String
var title: String
var state: String
var detail: String
var fix: String


func _init(fields: Fields) -> void:
	name = fields.text("step")
	title = fields.text("title")
	state = fields.text("state")
	detail = fields.text("detail")
	fix = fields.text("fix")


func is_faulty() -> bool:
	return state in ["warn", "fail"]


func is_about_client() -> bool:
	return name.begins_with("client:")
