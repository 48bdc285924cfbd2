@tool
extends Logger
## Collects the errors and warnings that the engine logs during one call.
##
## The engine logs from any thread, where the library may not touch it, so this is a script.

var _mutex := Mutex.new()
var _entries: Array[Dictionary] = []
var _room := 0
var _count := 0


## Forgets what came before, and keeps up to [param limit] entries from now on.
func begin(limit: int) -> void:
	_mutex.lock()
	_entries = []
	_room = limit
	_count = 0
	_mutex.unlock()


## Returns the entries kept so far.
func entries() -> Array[Dictionary]:
	_mutex.lock()
	var kept: Array[Dictionary] = _entries.duplicate()
	_mutex.unlock()
	return kept


## Returns the entries kept and the number logged.
func end() -> Dictionary:
	_mutex.lock()
	var report := {"entries": _entries, "count": _count}
	_room = 0
	_mutex.unlock()
	return report


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_editor_notify: bool,
	error_type: int,
	_script_backtraces: Array[ScriptBacktrace]
) -> void:
	var entry := {
		"level": "warning" if error_type == ERROR_TYPE_WARNING else "error",
		"message": code if rationale.is_empty() else rationale,
		"function": function,
		"file": file,
		"line": line,
	}
	_mutex.lock()
	_count += 1
	if _entries.size() < _room:
		_entries.append(entry)
	_mutex.unlock()
