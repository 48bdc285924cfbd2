@tool
extends RefCounted
## Which system and processor a program is built for, by the header of its file.

## Each system's first bytes, read as a little-endian number.
const ELF_MAGIC := 0x464C457F
const MACH_O_MAGIC := 0xFEEDFACF
const UNIVERSAL_MAGIC := 0xBEBAFECA
const PE_MAGIC := 0x5A4D
const HEADER_BYTES := 1024
const ELF_MACHINES: Dictionary[int, String] = {0x3E: "x86_64", 0xB7: "arm64"}
const MACH_O_MACHINES: Dictionary[int, String] = {0x01000007: "x86_64", 0x0100000C: "arm64"}
const PE_MACHINES: Dictionary[int, String] = {0x8664: "x86_64", 0xAA64: "arm64"}


## Such as "Linux (x86_64)". The library inside the program has to match the editor in both.
static func of_editor() -> String:
	return _named(OS.get_name(), Engine.get_architecture_name())


## Empty if the header does not say, as for a script, or a macOS program for several processors.
static func of_program(path: String) -> String:
	var file := FileAccess.open(path, FileAccess.READ)
	var header := file.get_buffer(HEADER_BYTES) if file else PackedByteArray()
	header.resize(HEADER_BYTES)
	if header.decode_u32(0) == ELF_MAGIC:
		return _known("Linux", ELF_MACHINES, header.decode_u16(0x12))
	if header.decode_u32(0) == MACH_O_MAGIC:
		return _known("macOS", MACH_O_MACHINES, header.decode_u32(4))
	if header.decode_u32(0) == UNIVERSAL_MAGIC and not OS.has_feature("macos"):
		return "macOS"
	if header.decode_u16(0) == PE_MAGIC:
		var machine_offset := mini(header.decode_u32(0x3C) + 4, HEADER_BYTES - 2)
		return _known("Windows", PE_MACHINES, header.decode_u16(machine_offset))
	return ""


static func is_foreign(path: String) -> bool:
	return of_program(path) not in ["", of_editor()]


static func _known(system: String, machines: Dictionary[int, String], machine: int) -> String:
	if machine in machines:
		return _named(system, machines[machine])
	return "" if system == OS.get_name() else system


static func _named(system: String, processor: String) -> String:
	return "%s (%s)" % [system, processor]
