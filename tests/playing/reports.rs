//! The HTML report of `didi test`.
