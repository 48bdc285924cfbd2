//! `runtime_record_scenario`.
