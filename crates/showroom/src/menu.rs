//! The slot menu. It reads only the header of each save.

use std::time::{Duration, SystemTime};

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use pulse_bevy::prelude::*;

use crate::{
    buttons::{self, Action, button},
    hud::{DIM, GOLD, PALE, label},
    saving,
    thumbnail::{self, Film},
};

const SLOTS: [&str; 4] = [saving::QUICKSAVE, "Slot 1", "Slot 2", "Slot 3"];
const KEYS: &str = "Left/Right choose    Space save    Enter load    Tab back";

pub fn plugin(app: &mut App) {
    let outdated = state_changed::<Screen>.or_eager(resource_changed::<SlotList>);
    let while_open = (draw.run_if(outdated), choose, highlight).chain();
    let toggle = |mut actions: MessageWriter<Action>| _ = actions.write(Action::Toggle);
    app.init_state::<Screen>()
        .init_resource::<Chosen>()
        .add_systems(OnEnter(Screen::Playing), spawn_opener)
        .add_systems(OnEnter(Screen::Slots), |mut time: ResMut<Time<Virtual>>| time.pause())
        .add_systems(OnExit(Screen::Slots), |mut time: ResMut<Time<Virtual>>| time.unpause())
        .add_systems(
            Update,
            (
                toggle.run_if(input_just_pressed(KeyCode::Tab)),
                while_open.run_if(in_state(Screen::Slots)),
                act.after(buttons::follow_mouse),
            )
                .chain(),
        );
}

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Screen {
    #[default]
    Playing,
    Slots,
}

/// An index into [`SLOTS`].
#[derive(Resource, Default)]
struct Chosen(usize);

#[derive(Component)]
struct Menu;

#[derive(Component)]
struct Card(usize);

fn spawn_opener(mut commands: Commands) {
    commands.spawn((
        Node { position_type: PositionType::Absolute, right: px(28), bottom: px(20), ..default() },
        DespawnOnExit(Screen::Playing),
        children![button("Saved games", Action::Toggle)],
    ));
}

fn choose(
    keys: Res<ButtonInput<KeyCode>>,
    mut chosen: ResMut<Chosen>,
    mut actions: MessageWriter<Action>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::ArrowLeft | KeyCode::KeyA => chosen.0 = chosen.0.saturating_sub(1),
            KeyCode::ArrowRight | KeyCode::KeyD => chosen.0 = (chosen.0 + 1).min(SLOTS.len() - 1),
            KeyCode::Space => _ = actions.write(Action::Save(chosen.0)),
            KeyCode::Enter => _ = actions.write(Action::Load(chosen.0)),
            _ => {}
        }
    }
}

fn act(
    mut commands: Commands,
    mut actions: MessageReader<Action>,
    screen: Res<State<Screen>>,
    film: Res<Film>,
    mut chosen: ResMut<Chosen>,
) {
    for action in actions.read() {
        match *action {
            Action::Toggle if *screen == Screen::Playing => commands.set_state(Screen::Slots),
            Action::Toggle => commands.set_state(Screen::Playing),
            Action::Save(index) => {
                chosen.0 = index;
                saving::save(&mut commands, &film, SLOTS[index]);
            }
            Action::Load(index) => {
                saving::load(&mut commands, SLOTS[index]);
                commands.set_state(Screen::Playing);
            }
        }
    }
}

fn highlight(chosen: Res<Chosen>, cards: Query<(&Card, &mut BorderColor)>) {
    for (card, mut border) in cards {
        border.set_all(if card.0 == chosen.0 { GOLD } else { Color::NONE });
    }
}

fn draw(
    mut commands: Commands,
    old: Query<Entity, With<Menu>>,
    slots: Res<SlotList>,
    mut images: ResMut<Assets<Image>>,
) {
    old.iter().for_each(|menu| commands.entity(menu).despawn());
    let cards = SLOTS.into_iter().enumerate().map(|(index, slot)| {
        let (picture, caption) = describe(&slots, slot);
        (Card(index), card(index, picture.map(|picture| images.add(picture)), caption))
    });
    let cards: Vec<_> = cards.collect();
    commands.spawn((
        (Menu, DespawnOnExit(Screen::Slots), GlobalZIndex(1)),
        Node {
            width: percent(100),
            height: percent(100),
            flex_direction: FlexDirection::Column,
            align_items: AlignItems::Center,
            justify_content: JustifyContent::Center,
            row_gap: px(28),
            ..default()
        },
        BackgroundColor(Color::srgba(0.05, 0.06, 0.1, 0.98)),
        children![
            label("Saved games", 34.0, PALE),
            (
                Node { column_gap: px(16), ..default() },
                Children::spawn(SpawnIter(cards.into_iter()))
            ),
            button("Back", Action::Toggle),
            label(KEYS, 15.0, DIM),
        ],
    ));
}

fn describe(slots: &SlotList, slot: &str) -> (Option<Image>, String) {
    let Some(info) = slots.iter().find(|info| info.name().as_str() == slot) else {
        return (None, slots.error().map_or_else(|| "Empty".into(), ToString::to_string));
    };
    let Ok(header) = info.metadata() else { return (None, "Cannot be read".into()) };
    let age = header.saved_at.and_then(|then| SystemTime::now().duration_since(then).ok());
    let caption = format!("{}, {}", header.label.as_deref().unwrap_or("Saved"), ago(age));
    (header.thumbnail.as_deref().and_then(thumbnail::decode), caption)
}

fn ago(age: Option<Duration>) -> String {
    match age.unwrap_or_default().as_secs() / 60 {
        0 => "just now".into(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

fn card(index: usize, picture: Option<Handle<Image>>, caption: String) -> impl Bundle + use<> {
    let blank = || ImageNode::solid_color(Color::srgb(0.09, 0.11, 0.17));
    let picture = picture.map_or_else(blank, ImageNode::new).with_mode(NodeImageMode::Stretch);
    let width = px(thumbnail::SIZE.x);
    let height = px(thumbnail::SIZE.y);
    (
        Node {
            flex_direction: FlexDirection::Column,
            row_gap: px(8),
            padding: UiRect::all(px(10)),
            border: UiRect::all(px(3)),
            border_radius: BorderRadius::all(px(10)),
            ..default()
        },
        BackgroundColor(Color::srgb(0.16, 0.19, 0.27)),
        children![
            (picture, Node { width, height, ..default() }),
            label(SLOTS[index], 20.0, PALE),
            (label(caption, 15.0, DIM), Node { width, flex_grow: 1.0, ..default() }),
            (
                Node { column_gap: px(8), ..default() },
                children![button("Save", Action::Save(index)), button("Load", Action::Load(index))]
            ),
        ],
    )
}
