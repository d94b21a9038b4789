//! The JSON API.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use phonara_audio::Source;
use phonara_dataset::{Cell, Input, Silent};
use phonara_model::{Model, NOT_A_DIAGNOSIS, ScreenOptions, Screening};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::collection::{Collection, Take};
use crate::intake::{Intake, MOST_BYTES};
use crate::problem::Problem;
use crate::session::{ASKED, Session};
use crate::take::{TakeQuality, judge, within_limits};

const MOST_TAKES: usize = phonara_transcript::Protocol::MOST_TASKS;

#[derive(Clone)]
pub(crate) struct Service {
    pub session: Arc<Session>,
    pub intake: Arc<Intake>,
}

type Result<T, E = Problem> = std::result::Result<T, E>;
type Params<T> = Result<Query<T>, QueryRejection>;

pub(crate) fn routes(service: Service) -> Router {
    Router::new()
        .route("/api/session", get(session))
        .route("/api/picture", get(picture))
        .route("/api/check", post(check))
        .route("/api/takes", post(keep))
        .route("/api/screen", post(screen))
        // The intake has its own limit.
        .layer(DefaultBodyLimit::disable())
        .with_state(service)
}

async fn session(State(Service { session, .. }): State<Service>) -> Json<Value> {
    let model = session.model.as_ref();
    Json(json!({
        "tasks": session.steps,
        "collects": session.collection.is_some(),
        "screens": model.is_some(),
        "needs": Vec::from_iter(model.iter().flat_map(|model| model.columns()).map(str::to_lowercase)),
        "simulated": model.is_some_and(|model| model.simulated),
        "notice": NOT_A_DIAGNOSIS,
        "most_bytes": MOST_BYTES,
    }))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OfTask {
    task: String,
}

async fn picture(State(service): State<Service>, asked: Params<OfTask>) -> Result<Response> {
    let picture = service.session.step(&asked?.task)?.picture.clone();
    let (kind, content) = picture.ok_or_else(|| Problem::not_found("the task has no picture"))?;
    Ok(([(header::CONTENT_TYPE, kind)], content).into_response())
}

async fn check(
    State(Service { session, intake }): State<Service>,
    asked: Params<OfTask>,
    body: Body,
) -> Result<Json<TakeQuality>> {
    let step = session.step(&asked?.task)?;
    let (task, rate) =
        (step.kind, session.model.as_ref().filter(|_| step.screened).and_then(Model::rate));
    let work = move |content: &Bytes| judge(&Source::held("", content.clone()), task, rate);
    intake.work(intake.receive(body).await?, work).await.map(Json)
}

#[derive(Serialize)]
struct Kept {
    saved: String,
    #[serde(flatten)]
    judged: TakeQuality,
}

fn not_started_with(flag: &str) -> Problem {
    Problem::not_found(format!("the server was started without {flag}"))
}

fn collection_of(session: &Session) -> Result<&Collection> {
    session.collection.as_ref().ok_or_else(|| not_started_with("--collect"))
}

async fn keep(
    State(Service { session, intake }): State<Service>,
    asked: Params<Take>,
    body: Body,
) -> Result<(StatusCode, Json<Kept>)> {
    let Query(take) = asked?;
    let step = session.step(&take.task)?;
    let (kind, take) = (step.kind, Take { task: step.name.clone(), ..take });
    // What is wrong whatever the audio is said before the upload.
    collection_of(&session)?;
    take.check()?;
    let work = move |content: &Bytes| {
        let judged = judge(&Source::held("", content.clone()), kind, None)?;
        Ok(Kept { saved: collection_of(&session)?.add(&take, content, judged.ending)?, judged })
    };
    Ok((StatusCode::CREATED, Json(intake.work(intake.receive(body).await?, work).await?)))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Person {
    task: String,
    age: Option<f64>,
    sex: String,
}

/// What the command line's JSON has, and its wording.
#[derive(Serialize)]
struct Screened {
    #[serde(flatten)]
    screening: Screening,
    summary: String,
    explanation: Vec<String>,
    caveats: Vec<String>,
}

async fn screen(
    State(Service { session, intake }): State<Service>,
    asked: Params<Person>,
    request: Request,
) -> Result<Json<Screened>> {
    let (Query(person), (head, body)) = (asked?, request.into_parts());
    let mut upload = intake.receive(body).await?;
    let content = std::mem::take(&mut upload.content);
    let kind = head.headers.get(header::CONTENT_TYPE);
    let takes = match kind.is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/")) {
        true => parts_of(Request::from_parts(head, content.into())).await?,
        false => vec![(person.task.clone(), content)],
    };
    intake.work(upload, move |_| screen_visit(&session, &person, takes)).await.map(Json)
}

/// Each part's name and content.
async fn parts_of(request: Request) -> Result<Vec<(String, Bytes)>> {
    let mut form = Multipart::from_request(request, &()).await.map_err(Problem::bad_request)?;
    let mut parts = Vec::new();
    while let Some(part) = form.next_field().await.map_err(Problem::bad_request)? {
        let name = part.name().unwrap_or_default().to_owned();
        parts.push((name, part.bytes().await.map_err(Problem::bad_request)?));
        if parts.len() > MOST_TAKES {
            break;
        }
    }
    match parts.len() {
        1..=MOST_TAKES => Ok(parts),
        _ => Err(Problem::bad_request(format!("a visit has from 1 to {MOST_TAKES} takes"))),
    }
}

/// The takes become a table of one person, and go the way that any table does.
fn screen_visit(
    session: &Session,
    person: &Person,
    takes: Vec<(String, Bytes)>,
) -> Result<Screened> {
    let model = session.model.as_ref().ok_or_else(|| not_started_with("--model"))?;
    let (mut tasks, mut audio) = (Vec::new(), Vec::new());
    for (number, (task, content)) in (1..).zip(takes) {
        let task = &session.step(&task)?.name;
        let source = Source::held(format!("take {number} ({task})"), content);
        within_limits(&source)?;
        tasks.push(Cell::Text(task.clone()));
        audio.push(Cell::Audio(source.into()));
    }
    let facts = [person.age.map(|age| age.to_string()).unwrap_or_default(), person.sex.clone()];
    let alike = ASKED.into_iter().zip(facts).chain([("subject", "participant".into())]);
    let column = |(name, fact): (&str, _)| (name.to_owned(), vec![Cell::Text(fact); audio.len()]);
    let mut frame = Vec::from_iter(alike.map(column));
    frame.extend([("task".into(), tasks), ("audio".into(), audio)]);
    let options = ScreenOptions { age: person.age, ..session.options.clone() };
    let screening = model.screen(&[Input::frame("the visit", frame)], &options, &Silent)?.remove(0);
    Ok(Screened {
        summary: model.describe(&screening),
        explanation: screening.drivers.iter().map(|driver| model.describe_driver(driver)).collect(),
        caveats: model.caveats(),
        screening,
    })
}
