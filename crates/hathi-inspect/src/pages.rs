//! Self-contained HTML pages. The program's text travels as JSON, and the scripts show it only as text.

use serde::Serialize;

use crate::recording::Recording;
use crate::reports::Report;

fn page(title: &str, style: &str, script: &str, data: &impl Serialize) -> String {
    // Inside a script element only `<` can end it, and in JSON that occurs only within strings.
    let data = serde_json::to_string(data).expect("reports have only string keys").replace('<', "\\u003c");
    let (common_style, common_script) = (include_str!("../pages/common.css"), include_str!("../pages/common.js"));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{common_style}{style}</style>\n<body>\n\
         <script type=\"application/json\" id=\"data\">{data}</script>\n<script>\n{common_script}{script}</script>\n"
    )
}

pub fn report(report: &Report) -> String {
    let script = concat!(include_str!("../pages/treemap.js"), include_str!("../pages/report.js"));
    page("Hathi heap report", include_str!("../pages/report.css"), script, report)
}

pub fn explorer(recording: &Recording) -> String {
    let script = concat!(include_str!("../pages/memory.js"), include_str!("../pages/explorer.js"));
    page("Hathi explains", include_str!("../pages/explorer.css"), script, recording)
}
