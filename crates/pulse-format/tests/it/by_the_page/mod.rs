//! A second reader, written from `docs/format.md` and sharing no code with the crate. It panics on
//! any byte that the page does not explain. This file is the page's "Sections".

mod container;
#[cfg(feature = "encryption")]
mod encryption;
mod lineage;
mod notation;
mod payload;

use std::collections::BTreeSet;

pub(crate) use container::Metadata;
#[cfg(feature = "encryption")]
pub(crate) use encryption::decrypt;
pub(crate) use lineage::Lineage;
use notation::{Input, assert_rising};
use payload::Layout;
pub(crate) use payload::Value;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Save {
    pub(crate) metadata: Metadata,
    pub(crate) objects: Vec<Object>,
    pub(crate) values: Vec<(String, Data)>,
    pub(crate) nested: Vec<(String, Save)>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Object {
    pub(crate) id: u128,
    pub(crate) placement: Placement,
    pub(crate) known_parts: Vec<String>,
    pub(crate) destroyed: bool,
    pub(crate) model: Option<Data>,
    pub(crate) parts: Vec<Data>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Placement {
    pub(crate) origin: Origin,
    pub(crate) kind: Option<String>,
    pub(crate) scope: Option<String>,
    pub(crate) home: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) tags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Placed,
    Spawned,
    MadeWith(u128),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Data {
    pub(crate) class: String,
    pub(crate) version: u32,
    pub(crate) nested: Vec<(String, u32)>,
    pub(crate) references: Vec<u128>,
    pub(crate) value: Value,
}

/// Which rows of the page's tables the files have used.
#[derive(Debug, Default)]
pub(crate) struct Seen {
    pub(crate) sections: BTreeSet<u16>,
    pub(crate) methods: BTreeSet<(u8, bool)>,
    pub(crate) nodes: BTreeSet<u8>,
    pub(crate) longest_section: usize,
}

pub(crate) fn read(file: &[u8], seen: &mut Seen) -> Save {
    let (metadata, sections) = container::open(file);
    assert!(sections.is_sorted_by_key(|section| section.tag));
    let mut save = Save { metadata, ..Save::default() };
    let mut columns = Vec::new();
    for section in sections {
        seen.sections.insert(section.tag);
        seen.longest_section = seen.longest_section.max(section.raw.len());
        seen.methods.extend(section.methods);
        Input::whole(&section.raw, |input| match section.tag {
            1 if save.objects.is_empty() => save.objects = objects(input),
            3 => columns.push(column(input, &mut save.objects, seen)),
            5 => {
                let (key, layout) = (input.text(), layout(input, seen));
                save.values.push((key, data(&layout, input.list(Input::id), input.rest())));
            }
            7 => save.nested.push((input.text(), read(input.rest(), seen))),
            tag => panic!("the page allows no section {tag} here"),
        });
    }
    assert!(columns.is_sorted());
    assert_rising(save.values.iter().map(|(key, _)| key));
    assert_rising(save.nested.iter().map(|(key, _)| key));
    for object in &save.objects {
        assert_rising(object.parts.iter().map(|part| &part.class));
    }
    save
}

fn objects(input: &mut Input) -> Vec<Object> {
    let placements = input.sorted(placement);
    let part_lists = input.sorted(|list| list.sorted(Input::text));
    let rows: Vec<(usize, usize)> = input.list(|row| (row.number(), row.number()));
    assert!(!rows.is_empty());
    let object = |(placement, parts): (usize, usize)| Object {
        id: input.id(),
        placement: placements[placement].clone(),
        known_parts: part_lists[parts / 2].clone(),
        destroyed: parts % 2 == 1,
        model: None,
        parts: Vec::new(),
    };
    let objects: Vec<_> = rows.into_iter().map(object).collect();
    assert_rising(objects.iter().map(|object| object.id));
    objects
}

fn placement(input: &mut Input) -> Placement {
    Placement {
        origin: match input.u8() {
            0 => Origin::Placed,
            1 => Origin::Spawned,
            2 => Origin::MadeWith(input.id()),
            other => panic!("the page has no origin {other}"),
        },
        kind: input.option(Input::text),
        scope: input.option(Input::text),
        home: input.option(Input::text),
        model: input.option(Input::text),
        tags: input.sorted(Input::text),
    }
}

/// Hands each payload to its object, and returns what columns are sorted by.
fn column(input: &mut Input, objects: &mut [Object], seen: &mut Seen) -> (bool, String) {
    let (is_part, layout) = (input.bool(), layout(input, seen));
    let (count, has_references) = (input.varint(), input.bool());
    assert!(count >= 1);
    let mut next_row = 0;
    let cell = |_| {
        let row = next_row + input.number::<usize>();
        next_row = row + 1;
        (row, input.number(), if has_references { input.varint() } else { 0 })
    };
    let cells: Vec<(usize, usize, u128)> = (0..count).map(cell).collect();
    let ids = |&(.., count): &(_, _, u128)| (0..count).map(|_| input.id()).collect();
    let references: Vec<Vec<u128>> = cells.iter().map(ids).collect();
    for ((row, length, _), references) in cells.into_iter().zip(references) {
        let data = data(&layout, references, input.take(length));
        if is_part {
            objects[row].parts.push(data);
        } else {
            assert_eq!(objects[row].model.replace(data), None, "a second model");
        }
    }
    (is_part, layout.class)
}

fn layout(input: &mut Input, seen: &mut Seen) -> Layout {
    let layout = Layout::read(input);
    seen.nodes.extend(&layout.codes);
    layout
}

fn data(layout: &Layout, references: Vec<u128>, payload: &[u8]) -> Data {
    Data {
        class: layout.class.clone(),
        version: layout.version,
        nested: layout.nested.clone(),
        references,
        value: layout.payload(payload),
    }
}
