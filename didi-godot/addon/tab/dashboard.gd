@tool
extends "page.gd"
## Whether an assistant can work here, and if not, what to do.

const Card := preload("card.gd")
const Light := preload("light.gd")
const Lights := preload("lights.gd")
const TWO_COLUMNS_WIDTH := 560
## Long enough for the library's next frame, in an editor that is in the background.
const SWITCH_SECONDS := 0.3

var _summary := Widgets.heading()
var _grid := GridContainer.new()
var _switched := Timer.new()
var _bridge := Widgets.switch("Bridge", "Let assistants reach this editor.", _switch_bridge)
var _auto_refresh := Widgets.switch(
	"Auto Refresh",
	"Keep the page in front up to date.",
	Preferences.store.bind(Preferences.AUTO_REFRESH)
)
var _technical := Widgets.switch(
	"Technical Detail",
	"Show ids, paths and builds.",
	Preferences.store.bind(Preferences.TECHNICAL_DETAIL)
)


func icon_name() -> String:
	return "Panels4"


func build() -> void:
	var size_of_title := EditorInterface.get_editor_theme().get_font_size("title_size", "EditorFonts")
	_summary.add_theme_font_size_override("font_size", size_of_title + Widgets.scaled(2))
	_grid.size_flags_horizontal = SIZE_EXPAND_FILL
	_grid.add_theme_constant_override("h_separation", Widgets.scaled(8))
	_grid.add_theme_constant_override("v_separation", Widgets.scaled(8))
	_switched.one_shot = true
	_switched.timeout.connect(_after_switch)
	add_child(_switched)
	resized.connect(_fit_columns)
	rows.add_child(Widgets.row([_summary, Widgets.button("Refresh", "Reload", server.check)]))
	rows.add_child(Widgets.flow([_bridge, _auto_refresh, _technical]))
	rows.add_child(Widgets.scrolling(_grid))


func refresh() -> void:
	var is_technical := Preferences.is_on(Preferences.TECHNICAL_DETAIL)
	_bridge.disabled = not Library.is_loaded()
	_bridge.set_pressed_no_signal(Library.is_loaded() and not Library.link().is_switched_off)
	_auto_refresh.set_pressed_no_signal(Preferences.is_on(Preferences.AUTO_REFRESH))
	_technical.set_pressed_no_signal(is_technical)
	var lights := Lights.all(server)
	var worst := Widgets.Colour.GREEN
	for at: int in lights.size():
		_card(at).show_light(lights[at], is_technical)
		if lights[at].colour > worst:
			worst = lights[at].colour
	match worst:
		Widgets.Colour.GREEN:
			_summary.text = "Ready for an assistant"
		Widgets.Colour.AMBER:
			_summary.text = "Checking…" if server.is_checking() else "Something needs a look"
		Widgets.Colour.RED:
			_summary.text = "Something needs mending"


func _card(at: int) -> Card:
	if at == _grid.get_child_count():
		var card := Card.new()
		card.action_wanted.connect(_act)
		_grid.add_child(card)
	return _grid.get_child(at)


func _fit_columns() -> void:
	_grid.columns = 1 if size.x < Widgets.scaled(TWO_COLUMNS_WIDTH) else 2


func _switch_bridge(on: bool) -> void:
	Library.switch_bridge(on)
	_switched.start(SWITCH_SECONDS)


## What the doctor said of the editor no longer holds.
func _after_switch() -> void:
	server.check()


func _act(action: Light.Action) -> void:
	match action:
		Light.Action.START_BRIDGE:
			_switch_bridge(true)
		Light.Action.UPDATE:
			server.update_addon()
		Light.Action.RESTART:
			EditorInterface.restart_editor()
		Light.Action.RESUME:
			Library.set_paused(false)
		Light.Action.OPEN_CONNECT:
			page_wanted.emit("Connect")
		Light.Action.OPEN_SETTINGS:
			page_wanted.emit("Settings")
	refresh()
