@tool
extends Logger
## Holds what the engine logs until the library takes it.
##
## The engine logs from any thread, where the library may not touch it, so this is a script.

## How many entries may wait. Errors have as much room again, so that no printing crowds them out.
const ROOM := 8192

var waiting := 0
var _mutex := Mutex.new()
var _entries: Array[Dictionary] = []


## Returns the entries that wait, and forgets them.
func take() -> Array[Dictionary]:
	_mutex.lock()
	var taken := _entries
	if waiting > taken.size():
		var notice := "(%d more records came too fast to be kept)" % (waiting - taken.size())
		taken.append({"message": notice, "is_error": true})
	_entries = []
	waiting = 0
	_mutex.unlock()
	return taken


func _log_message(message: String, error: bool) -> void:
	_keep({"message": message, "is_error": error}, ROOM)


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_editor_notify: bool,
	error_type: int,
	script_backtraces: Array[ScriptBacktrace]
) -> void:
	var entry := {
		"message": code if rationale.is_empty() else rationale,
		"function": function,
		"file": file,
		"line": line,
		"error_type": error_type,
		"backtraces": script_backtraces,
	}
	_keep(entry, 2 * ROOM)


func _keep(entry: Dictionary, room: int) -> void:
	_mutex.lock()
	waiting += 1
	if _entries.size() < room:
		_entries.append(entry)
	_mutex.unlock()
