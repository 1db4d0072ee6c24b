//! Boxes, and an index of them, for a [`Stage`](crate::Stage) whose engine has none of its own.

use std::hash::Hash;

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};

use crate::pose::{narrow, widen};

/// A box along the axes of the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub min: [f32; 3],
    /// The opposite corner.
    pub max: [f32; 3],
}

impl Bounds {
    /// The least box around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: Vec3::from(self.min).min(other.min.into()).into(),
            max: Vec3::from(self.max).max(other.max.into()).into(),
        }
    }

    /// The box with `margin` more on every side.
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min.map(|side| side - margin), max: self.max.map(|side| side + margin) }
    }

    /// `None` if a number is not finite, which the tree could not compare.
    fn rectangle(self) -> Option<Rectangle<[f64; 3]>> {
        let min = widen(self.min);
        let max = widen(self.max);
        (min.is_finite() && max.is_finite())
            .then(|| Rectangle::from_corners(min.to_array(), max.to_array()))
    }
}

/// A box that may be turned, scaled and sheared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OrientedBox {
    center: DVec3,
    axes: [DVec3; 3],
    half_extents: DVec3,
}

impl OrientedBox {
    /// A box that reaches from `center` to `half_extents[i]` times `axes[i]`, both ways. All is in the
    /// space of the world.
    pub fn new(center: [f32; 3], axes: [[f32; 3]; 3], half_extents: [f32; 3]) -> Self {
        Self {
            center: widen(center),
            axes: axes.map(widen),
            half_extents: widen(half_extents).abs(),
        }
    }

    /// The least box around it along the axes of the world.
    pub fn bounds(&self) -> Bounds {
        let reach = DVec3::from(DVec3::AXES.map(|axis| self.reach(axis)));
        // Rounding to 32 bits must not make the box smaller.
        Bounds {
            min: narrow(self.center - reach).map(f32::next_down),
            max: narrow(self.center + reach).map(f32::next_up),
        }
    }

    /// The widest gap between the two boxes along any line, and the direction of that line from this
    /// box to the other. The gap is negative if they overlap, and infinite if a number is not finite.
    pub fn gap_to(&self, other: &Self) -> (f32, [f32; 3]) {
        // Two boxes are apart exactly if there is a gap along some line that is square to two of their
        // six edge directions. The world's axes stand in where a box is flat.
        let edges = [self.axes, other.axes];
        let edges = edges.as_flattened();
        let pairs = (0..edges.len()).flat_map(|a| (0..a).map(move |b| edges[a].cross(edges[b])));
        let offset = other.center - self.center;
        let gaps = pairs.chain(DVec3::AXES).filter_map(DVec3::try_normalize).map(|line| {
            let distance = offset.dot(line);
            let gap = distance.abs() - self.reach(line) - other.reach(line);
            (if gap.is_nan() { f64::INFINITY } else { gap }, line * distance.signum())
        });
        let widest = gaps.max_by(|a, b| a.0.total_cmp(&b.0));
        widest.map_or((f32::INFINITY, [0.0; 3]), |(gap, line)| (gap as f32, narrow(line)))
    }

    fn reach(&self, line: DVec3) -> f64 {
        DVec3::from(self.axes.map(|axis| axis.dot(line).abs())).dot(self.half_extents)
    }
}

/// Finds the objects near a box without looking at the others. It leaves out an object whose bounds are
/// not finite.
#[derive(Debug)]
pub struct BoundsIndex<N> {
    tree: RTree<GeomWithData<Rectangle<[f64; 3]>, N>>,
    rectangles: HashMap<N, Rectangle<[f64; 3]>>,
}

impl<N: Copy + Eq + Hash> BoundsIndex<N> {
    /// An index of these objects, each of which is given once.
    pub fn new(objects: impl IntoIterator<Item = (N, Bounds)>) -> Self {
        let objects = objects.into_iter();
        let finite = objects.filter_map(|(object, bounds)| Some((object, bounds.rectangle()?)));
        let rectangles = HashMap::from_iter(finite);
        let leaves = rectangles.iter().map(|(&object, &it)| GeomWithData::new(it, object));
        Self { tree: RTree::bulk_load(leaves.collect()), rectangles }
    }

    /// Adds or moves an object, or with `None` takes it out.
    pub fn set(&mut self, object: N, bounds: Option<Bounds>) {
        let new = bounds.and_then(Bounds::rectangle);
        if self.rectangles.get(&object) == new.as_ref() {
            return;
        }
        if let Some(old) = self.rectangles.remove(&object) {
            self.tree.remove(&GeomWithData::new(old, object));
        }
        if let Some(new) = new {
            self.rectangles.insert(object, new);
            self.tree.insert(GeomWithData::new(new, object));
        }
    }

    /// The objects whose bounds meet these, in no fixed order.
    pub fn meeting(&self, bounds: Bounds) -> Vec<N> {
        let Some(zone) = bounds.rectangle() else { return Vec::new() };
        let zone = AABB::from_corners(zone.lower(), zone.upper());
        self.tree.locate_in_envelope_intersecting(zone).map(|leaf| leaf.data).collect()
    }
}
