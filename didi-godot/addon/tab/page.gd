@tool
extends MarginContainer
## The base of the tab's pages.

signal page_wanted(title: String)

const Library := preload("library.gd")
const Preferences := preload("preferences.gd")
const Server := preload("server.gd")
const Widgets := preload("widgets.gd")
const NO_LIBRARY := "Didi's library is not loaded. The Connect page says what to do."

var server: Server
var rows := Widgets.column(8)


func _init() -> void:
	for side: String in ["left", "top", "right", "bottom"]:
		add_theme_constant_override("margin_" + side, Widgets.scaled(8))
	add_child(rows)


## The editor icon on its tab.
func icon_name() -> String:
	return "Node"


## Fills [member rows], once.
func build() -> void:
	pass


## Shows how things stand now. It is only called while the page is visible.
func refresh() -> void:
	pass
