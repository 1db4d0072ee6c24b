//! The text over the scene: gold, keys, the prompt, and news of saves.

use bevy::prelude::*;
use mova_bevy::prelude::*;

use crate::{loot::Purse, menu::Screen, player::InReach};

pub const GOLD: Color = Color::srgb(1.0, 0.8, 0.25);
pub const PALE: Color = Color::srgb(0.95, 0.95, 0.93);
pub const DIM: Color = Color::srgb(0.6, 0.65, 0.74);

const KEYS: &str = "WASD walk    E use    R rewind    F5 quicksave    F9 quickload    Tab slots";
const NEWS_SECONDS: f32 = 5.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn)
        .add_systems(Update, (show_gold, show_prompt, drop_old_news))
        .add_observer(show_news);
}

/// Something to tell the player.
#[derive(Event)]
pub struct News(pub String);

#[derive(Component)]
struct GoldLine;

#[derive(Component)]
struct PromptLine;

#[derive(Component, Default)]
struct NewsLine(Timer);

pub fn label(text: impl Into<String>, size: f32, color: Color) -> impl Bundle {
    (Text::new(text), TextFont { font_size: FontSize::Px(size), ..default() }, TextColor(color))
}

fn spawn(mut commands: Commands) {
    let pinned = Node { position_type: PositionType::Absolute, ..default() };
    let top_left = Node { top: px(20), left: px(28), ..pinned.clone() };
    let top_right = Node { top: px(26), right: px(28), max_width: percent(60), ..pinned.clone() };
    let bottom_left = |bottom| Node { bottom: px(bottom), left: px(28), ..pinned.clone() };
    commands.spawn((GoldLine, top_left, label("", 28.0, GOLD)));
    commands.spawn((NewsLine::default(), top_right, label("", 18.0, PALE), GlobalZIndex(2)));
    commands.spawn((PromptLine, bottom_left(50), label("", 22.0, PALE)));
    commands.spawn((bottom_left(20), label(KEYS, 15.0, DIM)));
}

fn show_gold(purse: Res<Purse>, mut line: Single<&mut Text, With<GoldLine>>) {
    line.set_if_neq(Text(format!("{} gold", purse.gold)));
}

fn show_prompt(
    in_reach: Res<InReach>,
    interactives: Res<Interactives>,
    screen: Res<State<Screen>>,
    mut line: Single<&mut Text, With<PromptLine>>,
) {
    let prompt = in_reach.0.filter(|_| *screen == Screen::Playing).and_then(|(entity, noun)| {
        let verb = interactives.next_group(entity, "Use")?;
        Some(match interactives.refusal(entity, "Use") {
            None => format!("[E] {verb} the {noun}"),
            Some(reason) => format!("You cannot use the {noun}: {reason}"),
        })
    });
    line.set_if_neq(Text(prompt.unwrap_or_default()));
}

fn show_news(news: On<News>, line: Single<(&mut Text, &mut NewsLine)>) {
    let (mut text, mut line) = line.into_inner();
    text.0.clone_from(&news.0);
    line.0 = Timer::from_seconds(NEWS_SECONDS, TimerMode::Once);
}

fn drop_old_news(time: Res<Time<Real>>, line: Single<(&mut Text, &mut NewsLine)>) {
    let (mut text, mut line) = line.into_inner();
    if line.0.tick(time.delta()).just_finished() {
        text.clear();
    }
}
