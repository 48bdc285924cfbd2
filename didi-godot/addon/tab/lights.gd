@tool
extends RefCounted
## Judges the six parts. What cannot be known is amber, never green.

const Library := preload("library.gd")
const Light := preload("light.gd")
const Server := preload("server.gd")
const Widgets := preload("widgets.gd")
const NEEDS_LIBRARY := "Not known without the extension."


static func all(server: Server) -> Array[Light]:
	var link := Library.link()
	return [
		_bridge(link),
		_extension(link),
		_server(server),
		_clients(server),
		_editor(link, server),
		_others(),
	]


## A client's id without its random part.
static func client_name(client: String) -> String:
	return client.rsplit("#", true, 1)[0]


static func _bridge(link: Library.Link) -> Light:
	var light := Light.new("Live bridge")
	var start := Light.Action.START_BRIDGE
	if not Library.is_loaded():
		light.red("No assistant can reach this editor.", "Mend the extension first.")
	elif link.is_switched_off:
		light.amber("Switched off. Assistants can only work on the files.", "Switch it on.", start)
	elif link.failure:
		light.red("Cannot listen: %s" % link.failure, "Mend that, and start it again.", start)
	elif not link.session:
		light.amber("Starting…")
	else:
		light.fact = "Listening. No assistant has called yet."
		if link.last_client:
			var caller := [client_name(link.last_client), Widgets.clock(link.last_call_ms)]
			light.fact = "Listening. Last called by %s at %s." % caller
		light.note("Session", link.session.id)
		light.note("Endpoint", link.session.endpoint)
		light.note("Requests", link.calls)
	return light


static func _extension(link: Library.Link) -> Light:
	var light := Light.new("Extension")
	var installed := Library.installed_build()
	light.note("Build", installed)
	if not Library.is_loaded() and installed.is_empty():
		var why := "The library is missing. Each machine installs its own."
		light.red(why, "Connecting a client installs it.", Light.Action.OPEN_CONNECT)
	elif not Library.is_loaded():
		var why := "Godot could not load the library. The Output panel may say why."
		light.red(why, "Connecting a client installs it again.", Light.Action.OPEN_CONNECT)
	elif link.session and link.session.build_id != installed:
		var why := "Another build has been installed since it was loaded."
		light.amber(why, "Restart the editor.", Light.Action.RESTART)
		light.note("Loaded", link.session.build_id)
	else:
		light.fact = "The library is loaded."
	return light


static func _server(server: Server) -> Light:
	var light := Light.new("Server binary")
	var program := server.program
	light.note("Path", program.path)
	light.note("Build", server.build_id)
	if program.fault:
		light.red(program.fault, program.fix, Light.Action.OPEN_SETTINGS)
	elif server.setup.is_running:
		light.amber("Setting up…")
	elif server.version.is_empty():
		light.amber("Checking…")
	elif server.is_addon_outdated():
		var why := "Didi %s, whose addon is not the one installed here." % server.version
		var advice := "Update the addon, and then restart your assistant."
		light.amber(why, server.setup.failure if server.setup.failure else advice, Light.Action.UPDATE)
	elif server.build_id != Library.installed_build():
		light.amber("Didi %s, whose library is not installed here." % server.version)
	else:
		light.fact = "Didi %s, the same build as the addon." % server.version
	return light


static func _clients(server: Server) -> Light:
	var light := Light.new("Client configuration")
	var ready := PackedStringArray()
	for step: Server.Step in server.steps:
		if not step.is_about_client():
			continue
		light.note(step.title, step.detail)
		var why := "%s: %s" % [step.title, step.detail]
		if step.state == "fail":
			light.red(why, step.fix, Light.Action.OPEN_CONNECT)
		elif not step.is_faulty():
			ready.append(step.title)
		elif light.colour != Widgets.Colour.RED:
			light.amber(why, step.fix, Light.Action.OPEN_CONNECT)
	if server.version.is_empty():
		light.amber("Not known without the server binary." if server.program.fault else "Checking…")
	elif light.fact.is_empty() and ready.is_empty():
		var why := "No client is set up for this project."
		light.amber(why, "Connect the one that you use.", Light.Action.OPEN_CONNECT)
	elif light.fact.is_empty():
		light.fact = "Set up for %s." % ", ".join(ready)
	return light


static func _editor(link: Library.Link, server: Server) -> Light:
	var light := Light.new("This editor")
	var engine := Engine.get_version_info()
	var reach := server.step("editor")
	light.note("Godot", engine["string"])
	light.note("Process", OS.get_process_id())
	light.note("Project", Server.project_path())
	if Library.is_paused():
		var why := "Agents' edits are paused. They can still read."
		light.amber(why, "Resume when you are ready.", Light.Action.RESUME)
	elif server.is_addon_outdated():
		light.amber("Not known until the addon is updated.")
	elif link.session and reach and reach.is_faulty() and not server.is_checking():
		light.amber(reach.detail, reach.fix)
	else:
		var scene := EditorInterface.get_edited_scene_root()
		var editing := "no scene open"
		if scene:
			var file := scene.scene_file_path.get_file()
			editing = "editing " + (file if file else "an unsaved scene")
		light.fact = "Godot %s, %s." % ["{major}.{minor}.{patch}".format(engine), editing]
	return light


static func _others() -> Light:
	var light := Light.new("Other sessions")
	var rivals := PackedStringArray()
	var games := 0
	var sessions := Library.other_sessions()
	for session: Library.Session in sessions:
		light.note("%s %d" % [session.kind.capitalize(), session.pid], session.project_path)
		if session.project_path != Server.project_path():
			continue
		if session.kind == "editor":
			rivals.append(str(session.pid))
		else:
			games += 1
	if not Library.is_loaded():
		light.amber(NEEDS_LIBRARY)
	elif rivals:
		var why := "Another editor has this project open (process %s)." % ", ".join(rivals)
		light.amber(why, "Close one, or assistants will have to choose.")
	elif sessions:
		var counts := [games, sessions.size() - games]
		light.fact = "Games of this project: %d. Sessions of other projects: %d." % counts
	else:
		light.fact = "No other editor or game is running."
	return light
