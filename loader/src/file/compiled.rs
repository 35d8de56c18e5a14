//! The layouts that cargo features have chosen for this build.

use bvhcook_format::layouts::{LayoutKind, TARGETS};

/// The built-in targets, the quickest on a CPU first.
pub const CPU_TARGETS: [&str; TARGETS.len()] = {
    let (mut names, mut count, mut pair) = ([""; TARGETS.len()], 0, 0);
    while count < names.len() {
        let target = TARGETS[pair % names.len()];
        if target.layout as usize == pair / names.len() {
            (names[count], count) = (target.name, count + 1);
        }
        pair += 1;
    }
    names
};

/// Whether this build can read a layout.
pub const fn is_compiled(layout: LayoutKind) -> bool {
    let chosen = env!("BVHCOOK_LAYOUTS");
    chosen.is_empty() || is_listed(layout, chosen)
}

/// Whether a layout's name is in a list with commas between its names.
pub const fn is_listed(layout: LayoutKind, list: &str) -> bool {
    let (name, list) = (layout.name().as_bytes(), list.as_bytes());
    let (mut start, mut end, mut is_same) = (0, 0, true);
    while end <= list.len() {
        if end < list.len() && list[end] != b',' {
            is_same &= end - start < name.len() && list[end] == name[end - start];
        } else if is_same && end - start == name.len() {
            return true;
        } else {
            (start, is_same) = (end + 1, true);
        }
        end += 1;
    }
    false
}

#[test]
fn a_list_names_whole_words() {
    let lists = ["gpu", "soa,gpu", "gpu,q16", "gpu8", "gp,u", "", "soa,xgpu"];
    assert_eq!(lists.map(|list| is_listed(LayoutKind::Gpu, list)), [true, true, true, false, false, false, false]);
}
