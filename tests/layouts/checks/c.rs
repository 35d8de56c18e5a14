//! The C header compiles without a warning, and decodes the tree that the loader does.

use std::process::Command;

use bvhcook::Instances;
use bvhcook_loader::decoded::PieceTree;
use bvhcook_tests::{mode, scenes, tamper};

use crate::{cook_all, names, open, target};

/// What must hold of the structs, for the layouts whose records C can place.
fn records_check(name: &str) -> &'static str {
    match name {
        "pbrt" => {
            "pbrt_nodes_rows(words)[0].as.interior.offset_ > 1 && pbrt_nodes_rows(words)->max_[2] == pbrt_root(words).upper[2]"
        }
        "q16-soaos" => "q16_soaos_boxes_rows(words)->hi_[1] == q16_soaos_root(words).upper[1]",
        "tiles" => "tiles_nodes_rows(words)->as[0].leaf.first_ == 0 && tiles_nodes_rows(words)->count_[0] > 0",
        "bvh8" => "(bvh8_nodes_rows(words)->children_[0] & 3) < 2",
        _ => "1",
    }
}

fn pre_order(tree: &PieceTree, index: usize, order: &mut Vec<usize>) {
    order.push(index);
    tree.nodes[index].range().filter(|_| !tree.nodes[index].leaf).for_each(|child| pre_order(tree, child, order));
}

#[test]
fn the_header_decodes_every_node() {
    let bytes = cook_all(
        &scenes::of([scenes::soup(&mut fastrand::Rng::with_seed(1), 300, 9.0, 1.0)]),
        mode(Instances::Flatten),
    );
    let folder = tempfile::tempdir().unwrap();
    for name in names() {
        let (layout, prefix) = (bvhcook::layouts::load(&target(name)).unwrap(), name.replace('-', "_"));
        let macros = format!(
            "#define NAME(x) {prefix}_##x\n#define WIDTH {}_WIDTH\n#define RECORDS {}\n",
            prefix.to_uppercase(),
            records_check(name)
        );
        std::fs::write(folder.path().join("walk.c"), layout.layout().c() + &macros + include_str!("walk.c")).unwrap();
        std::fs::write(folder.path().join("words"), tamper::records::<u8>(&bytes, name, "nodes")).unwrap();
        let flags = "-std=c11 -Wall -Wextra -Wpedantic -Werror -ffp-contract=off walk.c -o walk -lm".split(' ');
        let compiled = Command::new("cc").args(flags).current_dir(&folder).output().expect("a C compiler named cc");
        assert!(compiled.status.success(), "{name}: {}", String::from_utf8_lossy(&compiled.stderr));
        let walked = Command::new(folder.path().join("walk")).arg("words").current_dir(&folder).output().unwrap();
        assert!(walked.status.success(), "{name}");

        let level = open(&bytes, name, false);
        let (tree, piece, mut order) = (level.piece_tree(0).unwrap(), level.tables().pieces[0], Vec::new());
        pre_order(&tree, 0, &mut order);
        let lines = String::from_utf8(walked.stdout).unwrap();
        assert_eq!(lines.lines().count(), order.len(), "{name}");
        // Not every root has a box.
        for (line, node) in lines.lines().zip(order).skip(1).map(|(line, index)| (line, tree.nodes[index])) {
            let numbers = Vec::from_iter(line.split(' ').map(|number| number.parse::<u32>().unwrap()));
            let corner = |side: usize| {
                [0, 1, 2]
                    .map(|axis| piece.origin[axis] + f32::from_bits(numbers[1 + 2 * axis + side]) * piece.step[axis])
            };
            let count = if node.leaf { node.count.into() } else { 0 };
            assert_eq!((numbers[0], corner(0), corner(1)), (count, node.bounds.min, node.bounds.max), "{name}");
        }
    }
}
