extends RefCounted
## Passes a signal's emissions to a listener that may only run on the main thread.

var listener: Callable


func relay(...arguments: Array) -> void:
	if OS.get_thread_caller_id() == OS.get_main_thread_id():
		_deliver(arguments)
	else:
		_deliver.call_deferred(arguments)


func _deliver(arguments: Array) -> void:
	listener.call(arguments)
