extends SceneTree
## Checks the files in job.json, and writes report.json. Both are beside this script.

var _folder: String
var _job: Dictionary


## Stands in for files that cannot or should not be loaded, so that code can preload them.
class StandIns:
	extends ResourceFormatLoader

	var classes: Dictionary

	func _recognize_path(path: String, _type: StringName) -> bool:
		return classes.has(path)

	func _handles_type(_type: StringName) -> bool:
		return true

	func _get_resource_type(path: String) -> String:
		return classes.get(path, "")

	func _load(path: String, _original: String, _threads: bool, _cache_mode: int) -> Variant:
		var type: String = classes[path]
		if type.is_empty():
			return ERR_FILE_CORRUPT
		var by_family: Dictionary = {"Font": "FontFile", "Mesh": "ArrayMesh"}
		by_family["Texture2D"] = "CompressedTexture2D"
		var concrete: String = by_family.get(type, type)
		return ClassDB.instantiate(concrete) if ClassDB.can_instantiate(concrete) else Resource.new()


## Runs before the engine starts the autoloads. They keep their names, but none of their code runs.
func _init() -> void:
	var own_script: Script = get_script()
	_folder = own_script.resource_path.get_base_dir()
	_job = JSON.parse_string(FileAccess.get_file_as_string(_folder.path_join("job.json")))
	var singletons: Dictionary = _job.autoloads
	for setting: Dictionary in ProjectSettings.get_property_list():
		var name: String = setting.name
		if name.begins_with("autoload/"):
			var mark: String = "*" if singletons.has(name.trim_prefix("autoload/")) else ""
			ProjectSettings.set_setting(name, mark + _folder.path_join("stand_in.gd"))


func _initialize() -> void:
	_mount_caches()
	for name: String in _job.autoloads:
		var path: String = _job.autoloads[name]
		ProjectSettings.set_setting("autoload/" + name, "*" + path)
	var stand_ins: StandIns = StandIns.new()
	stand_ins.classes = _job.stand_ins
	ResourceLoader.add_resource_format_loader(stand_ins, true)

	var compiler_script: GDScript = load(_folder.path_join("compiler.gd"))
	var compiler: Object = compiler_script.new()
	var verdicts: PackedStringArray = []
	for file: Array in _job.files:
		var verdict: String = compiler.call("check", file[0], file[1], _job.stop_before_running)
		verdicts.append(verdict)
		_report(verdicts)
	ResourceLoader.remove_resource_format_loader(stand_ins)
	quit()


## The engine reads its lists of classes and uids again when a pack is mounted.
func _mount_caches() -> void:
	var pack: String = _folder.path_join("caches.pck")
	var packer: PCKPacker = PCKPacker.new()
	packer.pck_start(pack)
	for path: String in _job.caches:
		var content: String = _job.caches[path]
		packer.add_file(path, content)
	packer.flush()
	ProjectSettings.load_resource_pack(pack)


## Written after each file, so that a hang in one does not lose the verdicts before it.
func _report(verdicts: PackedStringArray) -> void:
	var version: String = "{major}.{minor}.{patch}.{status}".format(Engine.get_version_info())
	var report: FileAccess = FileAccess.open(_folder.path_join("report.json"), FileAccess.WRITE)
	report.store_string('{"version": "%s", "verdicts": [%s]}' % [version, ",".join(verdicts)])
	report.close()
