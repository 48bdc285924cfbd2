@tool
extends "page.gd"
## A report to paste into a bug report.

const Light := preload("light.gd")
const Lights := preload("lights.gd")
const Log := preload("log.gd")
const ABOUT := "For a bug report. It holds no token, and your home folder is shortened to ~."
const MAX_FAULTS := 20

var _report := Widgets.listing("Report")


func icon_name() -> String:
	return "Debug"


func build() -> void:
	var copy := Widgets.button("Copy Report", "ActionCopy", func() -> void: Widgets.copy(_report.text))
	var again := Widgets.button("Refresh", "Reload", server.check)
	rows.add_child(Widgets.row([Widgets.hint(ABOUT), again, copy]))
	rows.add_child(_report)


func refresh() -> void:
	var report := _without_home("\n\n".join([_system(), _lights(), _doctor(), _faults()]))
	if report != _report.text and not _report.has_selection():
		var scrolled := _report.scroll_vertical
		_report.text = report
		_report.scroll_vertical = scrolled


func _system() -> String:
	var system := [OS.get_distribution_name(), OS.get_version(), Engine.get_architecture_name()]
	return "System: %s %s, %s, display %s" % (system + [DisplayServer.get_name()])


func _lights() -> String:
	var lines := PackedStringArray()
	for light: Light in Lights.all(server):
		var colour := str(Widgets.Colour.find_key(light.colour)).to_lower()
		lines.append("%-6s %s: %s" % [colour, light.title, light.fact])
		for detail: String in light.details:
			lines.append("%-6s %s" % ["", detail])
	return "\n".join(lines)


func _doctor() -> String:
	var lines := PackedStringArray(["didi doctor"])
	for step: Server.Step in server.steps:
		lines.append(("%-6s %s: %s %s" % [step.state, step.title, step.detail, step.fix]).strip_edges())
	if server.steps.is_empty():
		lines.append(server.program.fault if server.program.fault else "Checking…")
	return "\n".join(lines)


func _faults() -> String:
	var faults := Library.read_records(Library.records("warning", "")).slice(0, MAX_FAULTS)
	return "Newest warnings and errors\n" + (Log.as_text(faults) if faults else "None recorded.")


func _without_home(text: String) -> String:
	var home := OS.get_environment("USERPROFILE" if OS.has_feature("windows") else "HOME")
	if home.length() < 2:
		return text
	for spelling: String in [home + "\\", home.replace("\\", "/").trim_suffix("/") + "/"]:
		text = text.replace(spelling, "~" + spelling.right(1))
	return text
