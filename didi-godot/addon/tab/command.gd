@tool
extends Node
## One run of a program, which the editor never waits for. It frees itself.

## [param complaint] is the standard error, or why the program did not run to its end.
signal finished(output: String, complaint: String)
## The program has written more to its standard error.
signal spoke

const PATIENCE_MS := 30_000
const CHUNK_BYTES := 16_384
const MAX_BYTES := 1 << 20

## When it is given up.
var deadline_ms: float = Time.get_ticks_msec() + PATIENCE_MS

var _pid := -1
var _output := Stream.new()
var _errors := Stream.new()


class Stream:
	var pipe: FileAccess
	var bytes := PackedByteArray()

	func drain() -> void:
		while bytes.size() < MAX_BYTES:
			var chunk := pipe.get_buffer(CHUNK_BYTES)
			if chunk.is_empty():
				return
			bytes.append_array(chunk)

	func text() -> String:
		return bytes.get_string_from_utf8().strip_edges()


func _init(program: String, arguments: PackedStringArray) -> void:
	var blocking := false
	var process := OS.execute_with_pipe(program, arguments, blocking)
	_pid = process.get("pid", -1)
	_output.pipe = process.get("stdio")
	_errors.pipe = process.get("stderr")


func _process(_delta: float) -> void:
	if _pid < 0:
		_finish("It could not be started.")
		return
	# Asked first, so that nothing it writes just before its end is missed.
	var is_running := OS.is_process_running(_pid)
	var bytes_before := _errors.bytes.size()
	_output.drain()
	_errors.drain()
	if _errors.bytes.size() > bytes_before:
		spoke.emit()
	if not is_running:
		_pid = -1
		_finish(_errors.text())
	elif Time.get_ticks_msec() > deadline_ms:
		_finish("It did not finish in %d seconds." % (PATIENCE_MS / 1000.0))


func _exit_tree() -> void:
	if _pid >= 0 and OS.is_process_running(_pid):
		OS.kill(_pid)


func last_error_line() -> String:
	return _errors.text().rsplit("\n", true, 1)[-1]


func _finish(complaint: String) -> void:
	set_process(false)
	queue_free()
	finished.emit(_output.text(), complaint)
