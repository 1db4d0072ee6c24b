//! Buttons for the mouse.

use bevy::{prelude::*, window::PrimaryWindow};

use crate::hud::{PALE, label};

const PLAIN: Color = Color::srgb(0.25, 0.3, 0.42);
const HOVERED: Color = Color::srgb(0.36, 0.44, 0.62);

pub fn plugin(app: &mut App) {
    app.add_message::<Action>().add_systems(Update, follow_mouse);
}

/// What a key or a button asks of the menu. The numbers are places in its list of slots.
#[derive(Component, Message, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Toggle,
    Save(usize),
    Load(usize),
}

pub fn button(text: &str, action: Action) -> impl Bundle + use<> {
    let node = Node {
        padding: UiRect::axes(px(18), px(6)),
        border_radius: BorderRadius::all(px(6)),
        ..default()
    };
    (action, node, BackgroundColor(PLAIN), children![label(text.to_owned(), 16.0, PALE)])
}

pub fn follow_mouse(
    window: Single<&Window, With<PrimaryWindow>>,
    mouse: Res<ButtonInput<MouseButton>>,
    buttons: Query<(&Action, &ComputedNode, &UiGlobalTransform, &mut BackgroundColor)>,
    mut actions: MessageWriter<Action>,
) {
    let cursor = window.physical_cursor_position();
    for (action, node, place, mut color) in buttons {
        let is_hovered = cursor.is_some_and(|cursor| node.contains_point(*place, cursor));
        color.set_if_neq(BackgroundColor(if is_hovered { HOVERED } else { PLAIN }));
        if is_hovered && mouse.just_pressed(MouseButton::Left) {
            actions.write(*action);
        }
    }
}
