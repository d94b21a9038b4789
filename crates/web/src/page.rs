//! The page's files, which are part of the binary.

use axum::Router;
use axum::http::header;
use axum::routing::get;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/page.css", "text/css; charset=utf-8", include_str!("../page/page.css")),
    ("/scripts/api.js", SCRIPT, include_str!("../page/scripts/api.js")),
    ("/scripts/capture.js", SCRIPT, include_str!("../page/scripts/capture.js")),
    ("/scripts/main.js", SCRIPT, include_str!("../page/scripts/main.js")),
    ("/scripts/recorder.js", SCRIPT, include_str!("../page/scripts/recorder.js")),
    ("/scripts/task.js", SCRIPT, include_str!("../page/scripts/task.js")),
    ("/scripts/view.js", SCRIPT, include_str!("../page/scripts/view.js")),
];

pub(crate) fn routes() -> Router {
    FILES.into_iter().fold(Router::new(), |routes, (path, kind, content)| {
        routes.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], content)))
    })
}
