@tool
extends RefCounted
## How one part stands: its colour, its fact, and the one thing to do.

## What the dashboard can do about it.
enum Action { NONE, START_BRIDGE, UPDATE, RESTART, RESUME, OPEN_CONNECT, OPEN_SETTINGS }

const Widgets := preload("widgets.gd")

var title: String
var colour := Widgets.Colour.GREEN
var fact := ""
var advice := ""
var action := Action.NONE
## Technical detail, a fact on each line.
var details := PackedStringArray()


func _init(of_part: String) -> void:
	title = of_part


func amber(why: String, to_do := "", offer := Action.NONE) -> void:
	colour = Widgets.Colour.AMBER
	fact = why
	advice = to_do
	action = offer


func red(why: String, to_do: String, offer := Action.NONE) -> void:
	amber(why, to_do, offer)
	colour = Widgets.Colour.RED


func note(what: String, value: Variant) -> void:
	if value:
		details.append("%s: %s" % [what, value])
