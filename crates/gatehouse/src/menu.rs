//! The save menu beside the yard, and the lines of text around that.

use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use pulse_bevy::prelude::*;
use pulse_bevy::pulse_core::store::{Persistence, SlotWritten};

use crate::saving;
use crate::yard::{GOLD, Summary};

const SLOTS: [&str; 3] = ["Slot 1", "Slot 2", "Slot 3"];

const PALE: Color = Color::srgb(0.95, 0.95, 0.93);
const DIM: Color = Color::srgb(0.6, 0.65, 0.74);
const PLAIN: Color = Color::srgb(0.25, 0.3, 0.42);
const HOVERED: Color = Color::srgb(0.36, 0.44, 0.62);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (show_slots.run_if(resource_changed::<SlotList>), show_persistence))
        // The label of a save then describes the very frame that is saved.
        .add_systems(PostUpdate, (show_summary, follow_mouse).before(SaveSystems::Autosave))
        .add_observer(act)
        .add_observer(show_news);
}

/// Something to tell the player.
#[derive(Event)]
pub struct News(pub String);

#[derive(Clone, Copy, Debug)]
enum Action {
    Save,
    Load,
    Delete,
    Download,
    Upload,
}

/// A button, and the event of a click on it.
#[derive(Component, Event, Clone, Copy)]
struct Choice {
    action: Action,
    slot: &'static str,
}

#[derive(Component)]
struct Caption(&'static str);

#[derive(Component)]
struct SummaryLine;

#[derive(Component)]
struct NewsLine;

#[derive(Component)]
struct PersistenceLine;

fn label(text: impl Into<String>, size: f32, color: Color) -> impl Bundle {
    (Text::new(text), TextFont { font_size: FontSize::Px(size), ..default() }, TextColor(color))
}

fn at(left: i32, top: i32, width: i32) -> Node {
    let position_type = PositionType::Absolute;
    Node { position_type, left: px(left), top: px(top), width: px(width), ..default() }
}

fn spawn(mut commands: Commands) {
    commands.spawn((SummaryLine, at(30, 36, 500), label("", 24.0, GOLD)));
    commands.spawn((at(30, 472, 500), label("WASD walk    E open or close the gate", 15.0, DIM)));
    commands.spawn((at(560, 36, 380), label("Saved games", 24.0, PALE)));
    commands.spawn((NewsLine, at(560, 350, 380), label("", 15.0, PALE)));
    commands.spawn((PersistenceLine, at(560, 472, 380), label("", 13.0, DIM)));

    let mut actions = vec![Action::Save, Action::Load, Action::Delete];
    // On a desktop, the player has the files in a folder already.
    if page::IS_BROWSER {
        actions.extend([Action::Download, Action::Upload]);
    }
    for (slot, top) in SLOTS.into_iter().zip((80..).step_by(90)) {
        commands.spawn((Caption(slot), at(560, top, 380), label(slot, 16.0, PALE)));
        for (&action, left) in actions.iter().zip((560..).step_by(77)) {
            let node = Node {
                height: px(30),
                align_items: AlignItems::Center,
                justify_content: JustifyContent::Center,
                border_radius: BorderRadius::all(px(6)),
                ..at(left, top + 28, 72)
            };
            let text = label(format!("{action:?}"), 13.0, PALE);
            commands.spawn((
                Choice { action, slot },
                node,
                BackgroundColor(PLAIN),
                children![text],
            ));
        }
    }
}

fn follow_mouse(
    mut commands: Commands,
    window: Single<&Window, With<PrimaryWindow>>,
    mouse: Res<ButtonInput<MouseButton>>,
    buttons: Query<(&Choice, &ComputedNode, &UiGlobalTransform, &mut BackgroundColor)>,
) {
    let cursor = window.physical_cursor_position();
    for (choice, node, place, mut color) in buttons {
        let is_hovered = cursor.is_some_and(|cursor| node.contains_point(*place, cursor));
        color.set_if_neq(BackgroundColor(if is_hovered { HOVERED } else { PLAIN }));
        if is_hovered && mouse.just_pressed(MouseButton::Left) {
            commands.trigger(*choice);
        }
    }
}

fn act(choice: On<Choice>, saves: Res<Saves>, summary: Summary, mut commands: Commands) {
    let Choice { action, slot } = *choice;
    let Some(slots) = saves.slots() else { return };
    match action {
        Action::Save => _ = commands.write_message(saving::labelled(slot, summary.text())),
        Action::Load => _ = commands.write_message(SaveRequest::load(slot)),
        Action::Delete => {
            let deleting = slots.in_background(async move |slots| slots.delete(slot).await);
            commands.when_done(deleting, announce(move |_| format!("Deleted {slot}")));
        }
        Action::Download => {
            commands
                .when_done(slots.download(slot), announce(move |()| format!("Downloaded {slot}")));
        }
        Action::Upload => {
            let describe = move |written: Option<SlotWritten>| match written {
                Some(_) => format!("Uploaded to {slot}"),
                None => "No file was chosen".into(),
            };
            commands.when_done(slots.upload(slot), announce(describe));
        }
    }
}

/// A system that tells the player how a call on the slots has ended.
fn announce<T: 'static>(
    describe: impl Fn(T) -> String,
) -> impl Fn(In<Result<T, StoreError>>, Commands) {
    move |In(result), mut commands| {
        commands.trigger(News(result.map_or_else(|error| format!("Failed: {error}"), &describe)));
    }
}

fn show_slots(slots: Res<SlotList>, captions: Query<(&Caption, &mut Text)>) {
    for (Caption(slot), mut text) in captions {
        let info = slots.iter().find(|info| info.name().as_str() == *slot);
        let content = match info.map(|info| info.metadata()) {
            Some(Ok(metadata)) => metadata.label.as_deref().unwrap_or("saved"),
            Some(Err(_)) => "cannot be read",
            None if slots.error().is_some() => "out of reach",
            None => "empty",
        };
        text.0 = format!("{slot}: {content}");
    }
}

fn show_persistence(saves: Res<Saves>, mut line: Single<&mut Text, With<PersistenceLine>>) {
    let is_evictable = saves.slots().is_some_and(|it| it.persistence() == Persistence::Evictable);
    let warning = "The browser may clear these saves. Download the ones that you want to keep.";
    line.set_if_neq(Text::new(if is_evictable { warning } else { "" }));
}

fn show_summary(summary: Summary, mut line: Single<&mut Text, With<SummaryLine>>) {
    line.set_if_neq(Text(summary.text()));
}

fn show_news(news: On<News>, mut line: Single<&mut Text, With<NewsLine>>) {
    info!("{}", news.0);
    line.0.clone_from(&news.0);
}
