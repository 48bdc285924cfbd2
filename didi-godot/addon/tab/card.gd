@tool
extends PanelContainer
## One light of the dashboard.

signal action_wanted(action: Light.Action)

const Light := preload("light.gd")
const Widgets := preload("widgets.gd")
## The text and the icon of each action's button.
const OFFERS: Dictionary[Light.Action, Array] = {
	Light.Action.START_BRIDGE: ["Start the Bridge", "Play"],
	Light.Action.UPDATE: ["Update, Save and Restart", "Reload"],
	Light.Action.RESTART: ["Save and Restart", "Reload"],
	Light.Action.RESUME: ["Resume Edits", "Play"],
	Light.Action.OPEN_CONNECT: ["Connect a Client", "Instance"],
	Light.Action.OPEN_SETTINGS: ["Open Settings", "Tools"],
}

var _light: Light
var _status := Widgets.status()
var _title := Widgets.heading()
var _fact := Widgets.paragraph()
var _advice := Widgets.hint()
var _details := Widgets.hint()
var _button := Widgets.button("", "Play", _on_pressed)


func _init() -> void:
	size_flags_horizontal = SIZE_EXPAND_FILL
	_button.size_flags_horizontal = SIZE_SHRINK_BEGIN
	_details.autowrap_mode = TextServer.AUTOWRAP_ARBITRARY
	Widgets.use_code_font(_details)
	var lines := Widgets.column(5)
	for line: Control in [Widgets.row([_status, _title]), _fact, _advice, _button, _details]:
		lines.add_child(line)
	add_child(lines)


func show_light(light: Light, with_details: bool) -> void:
	if not _light or light.colour != _light.colour:
		var stripe := Widgets.color(Widgets.STATUS_COLORS[light.colour])
		add_theme_stylebox_override("panel", Widgets.card_style(stripe))
		_status.texture = Widgets.icon(Widgets.STATUS_ICONS[light.colour])
		_status.tooltip_text = str(Widgets.Colour.find_key(light.colour)).capitalize()
	_light = light
	_title.text = light.title
	_fact.text = light.fact
	Widgets.say(_advice, light.advice)
	Widgets.say(_details, "\n".join(light.details) if with_details else "")
	_button.visible = light.action in OFFERS
	if _button.visible:
		_button.text = OFFERS[light.action][0]
		_button.icon = Widgets.icon(str(OFFERS[light.action][1]))


func _on_pressed() -> void:
	action_wanted.emit(_light.action)
