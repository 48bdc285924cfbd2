@tool
extends EditorDebuggerPlugin
## Tells a game that it is halted in the debugger, since it runs no frames in which to notice.

var _listening: Dictionary[int, bool] = {}


func _setup_session(session_id: int) -> void:
	get_session(session_id).stopped.connect(_forget.bind(session_id))


func _forget(session_id: int) -> void:
	_listening.erase(session_id)


func _has_capture(capture: String) -> bool:
	return capture == "didi"


func _capture(message: String, _data: Array, session_id: int) -> bool:
	if message == "didi:stop":
		EditorInterface.stop_playing_scene.call_deferred()
	else:
		_listening[session_id] = true
	return true


func tell_halted_games() -> void:
	for session_id: int in _listening:
		var session := get_session(session_id)
		if session.is_active() and session.is_breaked():
			session.send_message("didi:halted")
