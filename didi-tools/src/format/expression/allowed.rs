//! What an expression may call. None of it writes, draws a random number or reaches a script.
//!
//! The engine marks the methods that leave their object alone as const. That mark is the rule, and the tables here are
//! its exceptions, from a search of Godot's source for what each const method does. A `*` in a word of a
//! table stands for any letters.

/// Global functions and constructors. They take no objects, and only `len` takes containers.
pub const FUNCTIONS: &str = "abs absf absi acos asin atan atan2 bool ceil ceilf ceili clamp clampf clampi cos deg_to_rad \
    exp float floor floorf floori fmod fposmod int is_equal_approx is_finite is_inf is_nan is_zero_approx len lerp lerpf log \
    max maxf maxi min minf mini pow rad_to_deg round roundf roundi sign signf signi sin snapped snappedf sqrt str tan \
    Color NodePath Rect2 Rect2i StringName Vector2 Vector2i Vector3 Vector3i Vector4";

/// The one function that takes an object.
pub const IS_VALID: &str = "is_instance_valid";

/// The engine's singletons that an expression can name in a game.
pub const SINGLETONS: &str = "AudioServer DisplayServer Engine Geometry2D Geometry3D Input InputMap NavigationServer2D \
    NavigationServer3D Performance PhysicsServer2D PhysicsServer3D ProjectSettings RenderingServer Time TranslationServer";

/// The classes whose const marks are trusted, with their descendants: what a game is made of, and its servers. The
/// others stand for files, sockets, threads, devices or the desktop, where even a const method can act or wait.
const TRUSTED: &str = "Node Resource SceneTree SceneState AStar* KinematicCollision* MultiplayerPeer PhysicsDirectBodyState* \
    ConfigFile RegEx* TileData TreeItem Tween UndoRedo WeakRef AudioServer Engine Geometry* Input InputMap \
    NavigationServer* Performance PhysicsServer* ProjectSettings RenderingServer Time TranslationServer";

/// Methods that only read, though they lack the mark or their class is not trusted. By the class that declares them.
const UNMARKED: &[(&str, &str)] = &[
    ("AStar*", "get_id_path get_point_connections get_point_ids get_point_path"),
    ("AcceptDialog ConfirmationDialog", "get_cancel_button get_label get_ok_button"),
    ("AnimationPlayer", "get_queue"),
    ("AudioServer", "get_bus_effect get_bus_effect_count"),
    ("AudioStreamPlayer*", "get_playback_position has_stream_playback"),
    ("ButtonGroup", "get_buttons get_pressed_button"),
    ("CharacterBody*", "get_last_slide_collision get_slide_collision"),
    ("CollisionObject* PhysicsBody*", "get_collision_exceptions get_shape_owners"),
    ("DisplayServer", "get_name mouse_get_mode window_get_mode window_get_size window_get_vsync_mode"),
    ("Engine", "get_frames_drawn"),
    ("Geometry2D Geometry3D", "get_closest_* is_* segment_intersects_*"),
    ("Gradient", "get_color get_offset sample"),
    ("Input", "get_connected_joypads get_joy_name get_joy_vibration_*"),
    ("InputMap", "action_get_deadzone action_get_events action_has_event get_actions"),
    ("ItemList", "get_selected_items is_anything_selected"),
    ("ItemList RichTextLabel ScrollContainer", "get_h_scroll_bar get_v_scroll_bar"),
    ("LineEdit TextEdit", "get_selected_text"),
    ("MultiplayerAPI", "get_peers get_unique_id has_multiplayer_peer is_server"),
    ("NavigationServer*", "map_get_path"),
    ("Node", "get_tree_string get_tree_string_pretty"),
    ("Performance", "get_custom_monitor get_custom_monitor_names has_custom_monitor"),
    ("PhysicsServer*", "body_get_direct_state get_process_info"),
    ("RenderingServer", "get_default_clear_color get_rendering_info viewport_get_render_info"),
    ("SceneTree", "get_first_node_in_group get_nodes_in_group get_processed_tweens"),
    ("SpinBox", "get_line_edit"),
    ("SpringArm3D", "get_hit_length"),
    ("TileMap*", "get_surrounding_cells"),
    ("TreeItem", "get_child get_child_count get_children get_index is_editable is_selected"),
    ("Tween", "is_running is_valid"),
    ("Viewport", "get_render_info"),
];

/// Readers that may run the code of scripts, by the class that declares them.
const RUNNING_SCRIPTS: &[(&str, &str)] = &[
    // These ask getters, `_get`, `_get_property_list` and the like.
    ("Object", "get_indexed get_property_list property_can_revert property_get_revert"),
    ("Node", "has_node_and_resource"),
    // These ask virtual methods, also those of other nodes.
    ("Control", "get_combined_minimum_size get_minimum_size get_tooltip"),
    ("GraphEdit", "get_closest_connection_at_point get_connection_line get_connections_intersecting_with_rect"),
    ("Window", "get_contents_minimum_size"),
    // These bring their object up to date, which emits signals.
    ("RichTextLabel", "get_content_* get_line_* get_visible_* is_finished is_ready"),
    ("Skeleton2D", "get_bone_count"),
    ("Skeleton3D", "get_bone_children get_bone_global_* get_bone_parent get_parentless_bones"),
    // This calls what a script has registered.
    ("Performance", "get_custom_monitor"),
];

const CREATES: &str = "creates objects";
const OUTSIDE: &str = "reaches outside the game";
const BLOCKS: &str = "can hold the game up";

/// Const methods that do more than read, by the class that declares them.
const NOT_READING: &[(&str, &str, &str)] = &[
    // A new node is a leak, and a copy runs its script's `_init`.
    ("*", "create_* duplicate* generate_* instantiate* to_node", CREATES),
    ("LineEdit RichTextLabel TextEdit", "get_menu", CREATES),
    ("Node", "get_accessibility_element", CREATES),
    ("*", "draw_*", "draws"),
    ("NavigationServer*", "map_get_random_point region_get_random_point", "draws a random number"),
    ("*", "load_* save_*", "reads or writes files"),
    ("ProjectSettings", "globalize_path localize_path", OUTSIDE),
    ("Engine", "capture_script_backtraces get_script_language get_singleton", OUTSIDE),
    ("OpenXR* StatusIndicator XR*", "*", OUTSIDE),
    ("GPUParticles*", "capture_*", BLOCKS),
    ("Curve2D Curve3D", "tessellate*", BLOCKS),
    ("Noise", "get_image* get_seamless_image*", BLOCKS),
    ("RenderingServer", "instances_cull_* texture_*_get", BLOCKS),
];

/// A script defines one of these through virtual methods, which the class's other methods ask.
const DEFINED_BY_SCRIPTS: &str = "AStar* AudioStream Material Mesh MultiplayerAPI MultiplayerPeer PrimitiveMesh StyleBox \
    Texture2D Texture3D TextureLayered Translation";

/// Const methods of strings, containers and maths types that do more than read. None that takes a callable is allowed.
const NOT_READING_VALUES: &[(&str, &str)] = &[
    ("pick_random", "draws a random number"),
    ("decode_var* duplicate* has_encoded_var", "can create objects"),
    (
        "*_encode *_escape decompress* format hash indent join lpad match matchn pad_* replace* rpad to_byte_array to_utf* to_wchar_buffer",
        "can take any amount of memory or time",
    ),
];

/// Methods that only read, whichever class or type has them. They are for the debugger, which cannot tell that.
pub const EVERYDAY_METHODS: &str = "abs angle angle_to angle_to_point aspect back begins_with can_process ceil \
    contains count cross direction_to distance_squared_to distance_to dot encloses ends_with find find_child \
    find_children floor front get get_action_strength get_axis get_basename get_camera_2d get_camera_3d \
    get_cell_atlas_coords get_cell_source_id get_center get_child get_child_count get_children get_class \
    get_collider get_collision_normal get_collision_point get_current_node get_euler get_extension get_file \
    get_first_node_in_group get_floor_normal get_global_rect get_groups get_height get_index get_meta get_node \
    get_node_count get_node_count_in_group get_node_or_null get_nodes_in_group get_origin get_overlapping_areas \
    get_overlapping_bodies get_parent get_path get_real_velocity get_rect get_rotation get_scale get_size \
    get_slide_collision_count get_tree get_used_cells get_vector get_viewport get_viewport_rect get_visible_rect \
    get_width gui_get_focus_owner has has_all has_focus has_group has_meta has_method has_node has_overlapping_areas \
    has_overlapping_bodies has_point has_signal intersects is_action_pressed is_ancestor_of is_class is_colliding \
    is_empty is_equal_approx is_finite is_in_group is_inside_tree is_node_ready is_normalized is_on_ceiling \
    is_on_floor is_on_screen is_on_wall is_physics_processing is_playing is_processing is_queued_for_deletion \
    is_stopped is_valid_float is_valid_int is_visible_in_tree is_zero_approx keys length length_squared lerp \
    local_to_map map_to_local max max_axis_index min min_axis_index normalized repeat rotated round sign size slice \
    strip_edges substr to_float to_global to_html to_int to_local to_lower to_upper values";

/// A method of an engine's class.
#[derive(Debug)]
pub struct EngineMethod<'a> {
    /// The class that declares it, and then that class's ancestors.
    pub lineage: &'a [String],
    /// Its name.
    pub name: &'a str,
    /// Whether the engine marks it as const.
    pub is_const: bool,
    /// Whether it returns anything.
    pub returns_value: bool,
    /// Whether it belongs to Godot itself, and not to the editor or an extension.
    pub is_in_core: bool,
}

/// Whether an expression may call a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It only reads.
    Reads,
    /// It reads, and may run a script's code to do so.
    RunsScripts,
    /// With the reason, as the rest of a sentence about the method.
    Refused(&'static str),
}

impl EngineMethod<'_> {
    /// Whether an expression may call it.
    pub fn verdict(&self) -> Verdict {
        let class = self.lineage.first().map_or("", String::as_str);
        let names_it = |classes: &str, names: &str| lists(classes, class) && lists(names, self.name);
        let is_in = |table: &[(&str, &str)]| table.iter().any(|(classes, names)| names_it(classes, names));
        if let Some((.., reason)) = NOT_READING.iter().find(|(classes, names, _)| names_it(classes, names)) {
            return Verdict::Refused(reason);
        }
        let is_trusted = class == "Object" || self.lineage.iter().any(|class| lists(TRUSTED, class));
        let is_marked = self.is_const && self.returns_value && is_trusted;
        if !self.is_in_core || !(is_marked || is_in(UNMARKED)) {
            return Verdict::Refused("is not known to only read");
        }
        if is_in(RUNNING_SCRIPTS) { Verdict::RunsScripts } else { Verdict::Reads }
    }
}

/// Whether the methods that `class` declares may ask the script of their object.
pub fn asks_its_script(class: &str) -> bool {
    lists(DEFINED_BY_SCRIPTS, class)
}

/// Why an expression cannot call this const method of a value, as the rest of a sentence about it.
pub fn against_value_method(name: &str) -> Option<&'static str> {
    NOT_READING_VALUES.iter().find(|(names, _)| lists(names, name)).map(|(_, reason)| *reason)
}

/// Whether one of these lists has `name`.
pub fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| match listed.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => listed == name,
    })
}
