//! How loud a voice is around each moment. A voice that fades is a symptom, so silence is judged
//! against the voice nearby and not against its loudest word.

/// The loudest frame in this much voicing, on the quieter side, sets the level.
const FOLLOWED_SECONDS: f64 = 0.7;
/// In even speech that frame is about `USUAL_DROP_DB` under the recording's loud ones, and seldom
/// over `EVEN_DROP_DB`. Only what goes beyond that is fading.
const USUAL_DROP_DB: f64 = 8.0;
const EVEN_DROP_DB: f64 = 9.0;
const DEEPEST_FADE_DB: f64 = 25.0;
/// Anything fainter is another person or the room.
const FAINTEST_VOICE_DB: f64 = 35.0;

/// The loud level for each of some frames' levels, which are `step` seconds apart. It is never over `loudest`.
pub(crate) fn local_loud_db(
    db: &[f64],
    step: f64,
    loudest: f64,
    is_voiced: impl Fn(usize) -> bool,
) -> Vec<f64> {
    let is_voice = |&frame: &usize| db[frame] > loudest - FAINTEST_VOICE_DB && is_voiced(frame);
    // Counted in voiced frames, so that a long pause is judged by the voice on its two sides.
    let voiced = Vec::from_iter((0..db.len()).filter(is_voice));
    let reach = ((FOLLOWED_SECONDS / step) as usize).clamp(1, voiced.len().max(1));
    let highest = |near: &[usize]| near.iter().map(|&frame| db[frame]).fold(f64::MIN, f64::max);
    let tops = Vec::from_iter(voiced.windows(reach).map(highest));
    let mut local = vec![loudest; db.len()];
    for (place, &frame) in voiced.iter().enumerate() {
        let holding = &tops[(place + 1).saturating_sub(reach)..tops.len().min(place + 1)];
        let drop = loudest - holding.iter().copied().fold(f64::MAX, f64::min);
        let fade = (drop - USUAL_DROP_DB).min(2.0 * (drop - EVEN_DROP_DB));
        let until = voiced.get(place + 1).copied().unwrap_or(db.len());
        local[if place == 0 { 0 } else { frame }..until]
            .fill(loudest - fade.clamp(0.0, DEEPEST_FADE_DB));
    }
    local
}
