@tool
extends "page.gd"
## Has the server record the person's play as a scenario, and shows how that went.

const Fields := preload("fields.gd")
const NO_SERVER := "The server binary records, and it does not run. The Dashboard says why."
const HOW := (
	"Play until you have shown what you want to, and close the game's window. "
	+ "Didi saves your input as a scenario, and checks that it replays the same. "
	+ "If the game logs an error, Didi also saves a short scenario that causes it."
)

var _main := Widgets.button("Record Main Scene", "MainPlay", _record.bind(""))
var _current := Widgets.button("Record Current Scene", "PlayScene", _record_current)
var _card := PanelContainer.new()
var _status := Widgets.status()
var _headline := Widgets.heading()
var _details := Widgets.paragraph()
var _show_scenario := Widgets.button("Show Scenario", "Filesystem", _show_file.bind(false))
var _show_short := Widgets.button("Show Short Scenario", "Filesystem", _show_file.bind(true))


func icon_name() -> String:
	return "MainMovieWrite"


func build() -> void:
	var result := Widgets.column(8)
	result.add_child(Widgets.row([_status, _headline]))
	result.add_child(_details)
	result.add_child(Widgets.flow([_show_scenario, _show_short]))
	_card.size_flags_horizontal = SIZE_EXPAND_FILL
	_card.add_child(result)
	rows.add_child(Widgets.heading("Turn your play into a test"))
	rows.add_child(Widgets.hint(HOW))
	rows.add_child(Widgets.flow([_main, _current]))
	rows.add_child(Widgets.scrolling(_card))


func refresh() -> void:
	var recorder := server.recorder
	_main.disabled = recorder.is_running() or server.version.is_empty()
	_current.disabled = _main.disabled or _current_scene().is_empty()
	_show_scenario.visible = not _file(false).is_empty()
	_show_short.visible = not _file(true).is_empty()
	_card.show()
	if recorder.is_running():
		_show(Widgets.Colour.AMBER, recorder.stage(), "")
		_status.texture = Widgets.icon("MainMovieWrite")
	elif recorder.failure:
		_show(Widgets.Colour.RED, "No scenario was saved", recorder.failure)
	elif _show_scenario.visible:
		_show_report(recorder.report)
	elif server.program.fault:
		_show(Widgets.Colour.AMBER, NO_SERVER, "")
	else:
		_card.hide()


func _show_report(report: Fields) -> void:
	var replay := Fields.new(report.member("replay"))
	var summary := report.text("summary")
	if not replay.flag("same_state"):
		_show(Widgets.Colour.AMBER, "Saved, but not seen to repeat", summary)
	elif replay.text("verdict") == "pass":
		_show(Widgets.Colour.GREEN, "Saved. It repeats, and passes", summary)
	else:
		_show(Widgets.Colour.RED, "Saved. It repeats, and shows a failure", summary)


func _show(colour: Widgets.Colour, headline: String, details: String) -> void:
	var stripe := Widgets.color(Widgets.STATUS_COLORS[colour])
	_card.add_theme_stylebox_override("panel", Widgets.card_style(stripe))
	_status.texture = Widgets.icon(Widgets.STATUS_ICONS[colour])
	_headline.text = headline
	Widgets.say(_details, details)


## Empty if no scene is open, or if it has no file yet.
func _current_scene() -> String:
	var root := EditorInterface.get_edited_scene_root()
	return root.scene_file_path if root else ""


func _file(is_short: bool) -> String:
	var report := server.recorder.report
	return (Fields.new(report.member("shrunk")) if is_short else report).text("saved_to")


func _record_current() -> void:
	_record(_current_scene())


func _record(scene: String) -> void:
	var arguments := PackedStringArray(["record"])
	if scene:
		arguments.append(scene)
	server.recorder.follow(server.run(arguments))


func _show_file(is_short: bool) -> void:
	EditorInterface.get_file_system_dock().navigate_to_path(_file(is_short))
