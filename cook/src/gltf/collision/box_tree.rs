//! Finds the boxes near a box, among many.

use crate::bounds::Box3;

/// A balanced tree in an array: each range's root is its middle entry.
pub struct BoxTree<T>(Vec<Entry<T>>);

struct Entry<T> {
    own: Box3,
    subtree: Box3,
    item: T,
}

impl<T> BoxTree<T> {
    pub fn new(items: Vec<(Box3, T)>) -> Self {
        let mut entries = Vec::from_iter(items.into_iter().map(|(own, item)| Entry { own, subtree: own, item }));
        arrange(&mut entries);
        Self(entries)
    }

    pub fn items(&self) -> impl ExactSizeIterator<Item = (Box3, &T)> {
        self.0.iter().map(|entry| (entry.own, &entry.item))
    }

    /// Those within `reach` of `bounds` on every axis.
    pub fn near(&self, bounds: Box3, reach: f64) -> impl Iterator<Item = (Box3, &T)> {
        let (mut pending, is_near) = (vec![&self.0[..]], move |other: Box3| bounds.gap(other).max_element() <= reach);
        let candidates = std::iter::from_fn(move || {
            loop {
                let range = pending.pop()?;
                if let (before, [root, after @ ..]) = range.split_at(range.len() / 2)
                    && is_near(root.subtree)
                {
                    pending.extend([before, after]);
                    return Some((root.own, &root.item));
                }
            }
        });
        candidates.filter(move |&(own, _)| is_near(own))
    }
}

fn arrange<T>(entries: &mut [Entry<T>]) {
    if entries.len() > 1 {
        let all = entries.iter().map(|entry| entry.own).fold(Box3::EMPTY, Box3::union);
        let axis = Box3::of_points(entries.iter().map(|entry| entry.own.middle())).size().max_position();
        let order = |a: &Entry<T>, b: &Entry<T>| a.own.middle()[axis].total_cmp(&b.own.middle()[axis]);
        let (before, root, after) = entries.select_nth_unstable_by(entries.len() / 2, order);
        root.subtree = all;
        arrange(before);
        arrange(after);
    }
}
