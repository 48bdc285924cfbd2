#![expect(unsafe_code, reason = "the entry point is called from C")]

use godot::init::{ExtensionLibrary, InitStage, gdextension};

struct Didi;

// SAFETY: the trait asks that the bindings' rules are kept, above all that the engine is only used
// from its main thread. These callbacks run there, and the link's threads never see an engine type.
#[gdextension]
unsafe impl ExtensionLibrary for Didi {
    fn on_stage_init(stage: InitStage) {
        crate::on_stage(stage);
    }

    fn on_main_loop_frame() {
        crate::on_frame();
    }

    fn on_stage_deinit(stage: InitStage) {
        if matches!(stage, InitStage::MainLoop | InitStage::Scene) {
            crate::shut_down();
        }
    }
}
