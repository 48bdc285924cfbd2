@tool
extends "page.gd"
## Connects an assistant at the press of one button, and shows the client's configuration.

const Fields := preload("fields.gd")
const Step := preload("step.gd")
const ABOUT := "Choose your assistant, and press Connect."

## The program and the client that the listing is for.
var _previewed := ""
var _clients := OptionButton.new()
var _status := Widgets.status()
var _setup_state := Widgets.paragraph()
var _advice := Widgets.paragraph()
var _file := Widgets.hint()
var _config := Widgets.listing("Configuration")
var _connect := Widgets.button("Connect", "Instance", _on_connect_pressed)
var _copy := Widgets.button("Copy", "ActionCopy", func() -> void: Widgets.copy(_config.text))
var _retry := Widgets.button("Look Again", "Reload", func() -> void: server.check())


func icon_name() -> String:
	return "Instance"


func build() -> void:
	_clients.accessibility_name = "Client"
	_clients.item_selected.connect(_on_client_selected)
	_connect.tooltip_text = "Installs Didi's library, and adds Didi to the client's configuration."
	_retry.size_flags_horizontal = SIZE_SHRINK_BEGIN
	rows.add_child(Widgets.heading("Connect an assistant to this project"))
	rows.add_child(Widgets.flow([_clients, _connect, _copy]))
	for line: Control in [Widgets.row([_status, _setup_state]), _advice, _retry, _file, _config]:
		rows.add_child(line)


func refresh() -> void:
	_list_clients()
	var client := _client()
	for control: Control in [_clients, _connect, _copy]:
		control.visible = client != null
	_retry.visible = not server.program.fault.is_empty()
	_clients.disabled = server.setup.is_running
	_connect.disabled = server.setup.is_running
	if server.program.fault:
		_show_state("StatusWarning", server.program.fault, server.program.fix)
	elif client:
		_show_state_of(client)
	else:
		_show_state("NodeInfo", "Checking…")
	_preview(client)


## Null until the program has listed them.
func _client() -> Server.Client:
	for client: Server.Client in server.clients:
		if client.title == _clients.text:
			return client
	return null


## The list is made once, so that neither its order nor the choice changes under the person's hand.
func _list_clients() -> void:
	if server.clients.is_empty() or server.clients.size() == _clients.item_count:
		return
	_clients.clear()
	for client: Server.Client in server.clients:
		_clients.add_item(client.title)


func _show_state_of(client: Server.Client) -> void:
	var step := server.step("client:" + client.name)
	var setup := server.setup
	if setup.failure:
		_show_state("StatusError", "%s was not connected." % client.title, setup.failure)
	elif setup.is_running or (setup.outcome and server.is_checking()):
		_show_state("NodeInfo", "Connecting…")
	elif not Library.is_loaded():
		_show_state("NodeInfo", "Didi is not set up on this machine yet.", ABOUT)
	elif not step:
		_show_state("NodeInfo", "%s is not set up for this project." % client.title, ABOUT)
	elif server.is_addon_outdated():
		_show_state("StatusWarning", "The addon needs an update.", "The Dashboard has the button.")
	elif step.is_faulty():
		_show_fault(step)
	else:
		_show_state("StatusSuccess", "%s is set up for this project." % client.title, setup.outcome)


func _show_fault(step: Step) -> void:
	_show_state("StatusError" if step.state == "fail" else "StatusWarning", step.detail, step.fix)


func _show_state(icon: String, state: String, advice := "") -> void:
	_status.texture = Widgets.icon(icon)
	_setup_state.text = state
	Widgets.say(_advice, advice)


func _preview(client: Server.Client) -> void:
	var wanted := server.program.path + client.name if client else ""
	if wanted == _previewed:
		return
	_previewed = wanted
	_show_config("", "")
	if client:
		var arguments := ["setup", "--client", client.name, "--print"]
		arguments += ["--godot", OS.get_executable_path()]
		server.run(arguments).finished.connect(_take_preview.bind(wanted))


func _take_preview(output: String, complaint: String, of_what: String) -> void:
	if of_what != _previewed:
		return
	var preview := Fields.new(Fields.parse(output))
	var path := preview.text("path").replace("\\", "/").trim_prefix(Server.project_path() + "/")
	if preview.text("text"):
		_show_config("In %s:" % path, preview.text("text"))
	else:
		_show_config("The server gave no configuration. " + complaint, "")


func _show_config(caption: String, text: String) -> void:
	Widgets.say(_file, caption)
	_config.text = text
	_config.visible = not text.is_empty()
	_copy.disabled = text.is_empty()


func _on_client_selected(_index: int) -> void:
	server.setup.forget()


func _on_connect_pressed() -> void:
	server.connect_client(_client())
