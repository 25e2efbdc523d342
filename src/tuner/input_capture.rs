//! Keeping from the game the input that is meant for the tuner.
//!
//! A press belongs to whoever it lands on until it is released, so a drag that leaves the panel
//! stays hidden, and one that began on the map still ends for the game.

use bevy::{
    ecs::system::SystemParam,
    input::{
        InputSystems,
        keyboard::{Key, KeyboardInput, keyboard_input_system},
        mouse::{
            AccumulatedMouseMotion, AccumulatedMouseScroll, MouseButtonInput, MouseMotion,
            MouseWheel, accumulate_mouse_motion_system, accumulate_mouse_scroll_system,
            mouse_button_input_system,
        },
        touch::{TouchPhase, touch_screen_input_system},
    },
    prelude::*,
    window::WindowEvent,
};
use bevy_egui::EguiPreUpdateSet;

use super::Tuner;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<InputCapture>().add_systems(
        PreUpdate,
        (
            // Within the set, so that nothing ordered after Bevy's input sees what is taken.
            (take_mouse, take_touches, take_keys)
                .chain()
                .in_set(InputSystems)
                .after(keyboard_input_system)
                .after(mouse_button_input_system)
                .after(accumulate_mouse_motion_system)
                .after(accumulate_mouse_scroll_system)
                .after(touch_screen_input_system),
            // egui reads these messages, so they stay until it has.
            take_messages
                .after(InputSystems)
                .after(EguiPreUpdateSet::ProcessInput),
        ),
    );
}

/// The input that the tuner wants, as of the last time that the panel was drawn.
#[derive(Default)]
pub(super) struct Capture {
    pub window: Option<Entity>,
    /// The panel, in the window's logical pixels.
    pub area: Option<Rect>,
    /// Whether a list is dropped down, which any click closes.
    pub has_popup: bool,
    /// Whether a click on the map picks a tile.
    pub is_picking: bool,
    pub is_typing: bool,
}

#[derive(Resource, Default)]
pub(super) struct InputCapture {
    pub claim: Capture,
    /// Where the map was clicked to pick a tile, in order.
    pub picks: Vec<Vec2>,
    cursor: Option<Vec2>,
    held: Vec<MouseButton>,
    /// Whether the left button has been down since it picked.
    is_dragging: bool,
    /// The touches that began on the panel or picked, and whether each has ended.
    touches: Vec<(u64, bool)>,
    took_buttons: bool,
    took_wheel: bool,
}

impl InputCapture {
    /// The cursor, unless it is on the panel.
    pub fn cursor_on_map(&self) -> Option<Vec2> {
        let Capture {
            area, has_popup, ..
        } = self.claim;
        let is_clear = |&at: &Vec2| !has_popup && !area.is_some_and(|area| area.contains(at));
        self.cursor.filter(is_clear)
    }

    /// Where a press that picked has been dragged to.
    pub fn drag(&self) -> Option<Vec2> {
        self.cursor_on_map().filter(|_| self.is_dragging)
    }

    fn is_its(&self, window: Entity) -> bool {
        self.claim.window.is_none_or(|own| own == window)
    }

    fn is_over_panel(&self) -> bool {
        self.cursor.is_some() && self.cursor_on_map().is_none()
    }

    /// Whether the tuner takes this press or release.
    fn takes(&mut self, input: &MouseButtonInput) -> bool {
        let was_held = self.held.contains(&input.button);
        self.held.retain(|&button| button != input.button);
        self.is_dragging &= input.button != MouseButton::Left;
        if !input.state.is_pressed() {
            return was_held;
        }
        let is_pick =
            self.claim.is_picking && self.is_its(input.window) && input.button == MouseButton::Left;
        self.picks.extend(self.cursor_on_map().filter(|_| is_pick));
        self.is_dragging |= is_pick && self.cursor_on_map().is_some();
        let is_taken = is_pick || self.is_over_panel();
        self.held.extend(is_taken.then_some(input.button));
        is_taken
    }
}

fn take_mouse(
    // These keep the order of moves and presses within a frame.
    mut events: MessageReader<WindowEvent>,
    mut input_capture: ResMut<InputCapture>,
    mut buttons: ResMut<ButtonInput<MouseButton>>,
    mut scroll: ResMut<AccumulatedMouseScroll>,
    mut motion: ResMut<AccumulatedMouseMotion>,
) {
    (input_capture.took_buttons, input_capture.took_wheel) = (false, false);
    for event in events.read() {
        match event {
            WindowEvent::CursorMoved(moved) => {
                input_capture.cursor = input_capture.is_its(moved.window).then_some(moved.position)
            }
            WindowEvent::CursorLeft(_) => input_capture.cursor = None,
            WindowEvent::MouseWheel(_) if input_capture.is_over_panel() => {
                input_capture.took_wheel = true
            }
            WindowEvent::MouseButtonInput(input) if input_capture.takes(input) => {
                input_capture.took_buttons = true;
                buttons.reset(input.button);
            }
            _ => {}
        }
    }
    if input_capture.took_wheel {
        scroll.delta = Vec2::ZERO;
    }
    if input_capture.took_buttons || !input_capture.held.is_empty() {
        motion.delta = Vec2::ZERO;
    }
}

fn take_touches(
    mut inputs: MessageReader<TouchInput>,
    mut input_capture: ResMut<InputCapture>,
    mut touches: ResMut<Touches>,
) {
    let capture = &mut *input_capture;
    capture.touches.retain(|&(_, has_ended)| !has_ended);
    for input in inputs.read() {
        let Capture {
            area,
            has_popup,
            is_picking,
            ..
        } = capture.claim;
        let is_on_panel = has_popup || area.is_some_and(|area| area.contains(input.position));
        match input.phase {
            TouchPhase::Started if capture.is_its(input.window) && (is_on_panel || is_picking) => {
                capture.touches.push((input.id, false));
                capture
                    .picks
                    .extend((!is_on_panel).then_some(input.position));
            }
            TouchPhase::Started | TouchPhase::Moved => {}
            TouchPhase::Ended | TouchPhase::Canceled => capture
                .touches
                .iter_mut()
                .for_each(|it| it.1 |= it.0 == input.id),
        }
    }
    for &(id, _) in &capture.touches {
        touches.release(id);
        touches.clear_just_pressed(id);
        touches.clear_just_released(id);
        touches.clear_just_canceled(id);
    }
}

fn take_keys(
    input_capture: Res<InputCapture>,
    mut tuner: ResMut<Tuner>,
    mut codes: ResMut<ButtonInput<KeyCode>>,
    mut keys: ResMut<ButtonInput<Key>>,
) {
    if input_capture.claim.is_typing {
        forget_presses(&mut codes);
        forget_presses(&mut keys);
    } else if codes.just_pressed(tuner.key) {
        tuner.is_open = !tuner.is_open;
    }
}

fn forget_presses<T>(input: &mut ButtonInput<T>)
where
    T: Clone + Eq + core::hash::Hash + Send + Sync,
{
    for key in input.get_just_pressed().cloned().collect::<Vec<_>>() {
        input.reset(key);
    }
}

#[derive(SystemParam)]
struct InputMessages<'w> {
    buttons: ResMut<'w, Messages<MouseButtonInput>>,
    motion: ResMut<'w, Messages<MouseMotion>>,
    wheel: ResMut<'w, Messages<MouseWheel>>,
    keys: ResMut<'w, Messages<KeyboardInput>>,
    touches: ResMut<'w, Messages<TouchInput>>,
}

fn take_messages(input_capture: Res<InputCapture>, mut messages: InputMessages) {
    if input_capture.took_buttons {
        messages.buttons.clear();
    }
    if input_capture.took_buttons || !input_capture.held.is_empty() {
        messages.motion.clear();
    }
    if !input_capture.touches.is_empty() {
        messages.touches.clear();
    }
    if input_capture.took_wheel {
        messages.wheel.clear();
    }
    if input_capture.claim.is_typing {
        messages.keys.clear();
    }
}

#[cfg(test)]
mod tests {
    use bevy::input::{ButtonState, InputPlugin, mouse::MouseScrollUnit};

    use super::*;
    use crate::tuner::TunerPlugin;

    const PANEL: Vec2 = Vec2::splat(50.0);
    const MAP: Vec2 = Vec2::splat(300.0);
    const WINDOW: Entity = Entity::PLACEHOLDER;

    struct Game(App);

    impl Game {
        fn new() -> Self {
            let mut app = App::new();
            app.add_plugins((InputPlugin, TunerPlugin::default(), plugin))
                .add_message::<WindowEvent>();
            let mut game = Self(app);
            game.input_capture().claim.area = Some(Rect::new(0.0, 0.0, 100.0, 100.0));
            game
        }

        fn input_capture(&mut self) -> Mut<'_, InputCapture> {
            self.0.world_mut().resource_mut()
        }

        fn send(&mut self, message: impl Message + Clone + Into<WindowEvent>) -> &mut Self {
            self.0.world_mut().write_message(message.clone());
            self.0.world_mut().write_message(message.into());
            self
        }

        fn point(&mut self, position: Vec2) -> &mut Self {
            let moved = CursorMoved {
                window: WINDOW,
                position,
                delta: None,
            };
            self.0.world_mut().write_message(WindowEvent::from(moved));
            self
        }

        fn button(&mut self, state: ButtonState) -> &mut Self {
            self.send(MouseButtonInput {
                button: MouseButton::Left,
                state,
                window: WINDOW,
            })
        }

        /// Runs a frame, and says whether the game saw the button held or released.
        fn sees_button(&mut self) -> bool {
            self.0.update();
            let buttons = self.0.world().resource::<ButtonInput<MouseButton>>();
            buttons.pressed(MouseButton::Left) || buttons.just_released(MouseButton::Left)
        }

        fn sees_wheel(&mut self) -> bool {
            let (unit, phase) = (MouseScrollUnit::Line, TouchPhase::Moved);
            self.send(MouseWheel {
                unit,
                x: 0.0,
                y: 1.0,
                window: WINDOW,
                phase,
            });
            self.0.update();
            self.0.world().resource::<AccumulatedMouseScroll>().delta.y != 0.0
        }

        fn sees_key(&mut self, key_code: KeyCode) -> bool {
            self.send(KeyboardInput {
                key_code,
                logical_key: Key::Space,
                state: ButtonState::Pressed,
                text: None,
                repeat: false,
                window: WINDOW,
            });
            self.0.update();
            self.0
                .world()
                .resource::<ButtonInput<KeyCode>>()
                .pressed(key_code)
        }
    }

    #[test]
    fn a_drag_belongs_to_whoever_it_began_on() {
        for (from, to, is_seen) in [(PANEL, MAP, false), (MAP, PANEL, true)] {
            let mut game = Game::new();
            game.point(from).button(ButtonState::Pressed).point(to);
            assert_eq!(game.sees_button(), is_seen);
            assert_eq!(game.sees_button(), is_seen);
            assert_eq!(game.button(ButtonState::Released).sees_button(), is_seen);
        }
    }

    #[test]
    fn a_click_that_picks_a_tile_is_hidden() {
        let mut game = Game::new();
        game.input_capture().claim.is_picking = true;
        game.point(MAP).button(ButtonState::Pressed);
        assert!(!game.sees_button());
        game.input_capture().claim.is_picking = false;
        assert!(!game.button(ButtonState::Released).sees_button());
        assert!(game.button(ButtonState::Pressed).sees_button());
        assert_eq!(game.input_capture().picks, [MAP]);
    }

    #[test]
    fn a_click_in_another_window_is_the_games() {
        let mut game = Game::new();
        let other = game.0.world_mut().spawn_empty().id();
        game.input_capture().claim.window = Some(other);
        game.input_capture().claim.is_picking = true;
        assert!(game.point(PANEL).button(ButtonState::Pressed).sees_button());
    }

    #[test]
    fn the_wheel_is_hidden_over_the_panel_only() {
        let mut game = Game::new();
        assert!(!game.point(PANEL).sees_wheel());
        assert!(game.point(MAP).sees_wheel());
    }

    #[test]
    fn a_touch_belongs_to_whoever_it_began_on() {
        for (from, to, is_seen) in [(PANEL, MAP, false), (MAP, PANEL, true)] {
            let mut game = Game::new();
            for (phase, position) in [
                (TouchPhase::Started, from),
                (TouchPhase::Moved, to),
                (TouchPhase::Ended, to),
            ] {
                game.send(TouchInput {
                    phase,
                    position,
                    window: WINDOW,
                    force: None,
                    id: 7,
                })
                .0
                .update();
                let touches = game.0.world().resource::<Touches>();
                assert_eq!(
                    touches.get_pressed(7).is_some() || touches.just_released(7),
                    is_seen
                );
            }
        }
    }

    #[test]
    fn keys_are_hidden_while_typing_only() {
        let mut game = Game::new();
        assert!(game.sees_key(KeyCode::F1));
        assert!(game.0.world().resource::<Tuner>().is_open);
        game.input_capture().claim.is_typing = true;
        assert!(!game.sees_key(KeyCode::KeyW));
    }
}
