//! Serves a case's scripted tools to an agent CLI: this binary, started again as an MCP server on stdio.

use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::ExitCode;

use serde_json::{Map, Value, json};

use super::shell;
use crate::eval::agent::TrialDirs;
use crate::library::cases::ScriptedTool;

/// The first argument by which this binary starts itself in this role.
const ROLE: &str = "__tools";
/// A CLI's own `WebFetch` cannot be scripted, so this server has it.
const WEB_SERVER: &str = "web";

// JSON-RPC's codes for errors.
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

fn server_and_name(tool: &ScriptedTool) -> (&str, &str) {
    tool.mcp_name().unwrap_or((WEB_SERVER, &tool.name))
}

/// The name that a case has for what a CLI calls `called`.
pub fn case_name<'a>(tools: &'a [ScriptedTool], called: &'a str) -> &'a str {
    let parts = called
        .strip_prefix("mcp__")
        .and_then(|rest| rest.split_once("__"));
    tools
        .iter()
        .find(|tool| Some(server_and_name(tool)) == parts)
        .map_or(called, |tool| &tool.name)
}

/// Writes the script where the model's commands cannot read it, and gives each server's `command` and `args`.
pub fn servers(dirs: &TrialDirs, tools: &[ScriptedTool]) -> io::Result<Map<String, Value>> {
    if tools.is_empty() {
        return Ok(Map::new());
    }
    let exe = std::env::current_exe()?;
    let script = shell::agents_home(dirs).join("tools.json");
    std::fs::create_dir_all(shell::agents_home(dirs))?;
    std::fs::write(&script, serde_json::to_vec(tools)?)?;
    let mut servers = Map::new();
    for tool in tools {
        let (server, _) = server_and_name(tool);
        let entry = json!({
            "command": exe.to_string_lossy(),
            "args": [ROLE, script.to_string_lossy(), server],
        });
        servers.insert(server.to_owned(), entry);
    }
    Ok(servers)
}

/// Plays the server, if this process was started as one.
pub fn serve_tools() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    if args.next()? != ROLE {
        return None;
    }
    let script = args.next()?;
    let server = args.next()?;
    match serve(script.as_ref(), &server.to_string_lossy()) {
        Ok(()) => Some(ExitCode::SUCCESS),
        Err(_) => Some(ExitCode::FAILURE),
    }
}

fn serve(script: &Path, server: &str) -> io::Result<()> {
    let mut tools: Vec<ScriptedTool> = serde_json::from_slice(&std::fs::read(script)?)?;
    tools.retain(|tool| server_and_name(tool).0 == server);
    for line in io::stdin().lock().split(b'\n') {
        let request = super::parse(&line?);
        // A message without an id is a notice, which gets no answer.
        if let Some(id) = request.get("id") {
            let mut response = json!({"jsonrpc": "2.0", "id": id});
            match result(&tools, server, &request) {
                Ok(result) => response["result"] = result,
                Err(error) => response["error"] = error,
            }
            writeln!(io::stdout(), "{response}")?;
        }
    }
    Ok(())
}

/// Speaks both the revisions that open with `initialize`, and the one of 2026-07-28, which has `server/discover`.
fn result(tools: &[ScriptedTool], server: &str, request: &Value) -> Result<Value, Value> {
    let params = &request["params"];
    let info = json!({"name": server, "version": "1"});
    let mut result = match request["method"].as_str().unwrap_or_default() {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": info,
        }),
        "server/discover" => never_cached(json!({
            "supportedVersions": ["2026-07-28", "2025-06-18"],
            "capabilities": {"tools": {}},
            "_meta": {"io.modelcontextprotocol/serverInfo": info},
        })),
        "ping" => json!({}),
        "tools/list" => never_cached(json!({"tools": Value::from_iter(tools.iter().map(listed))})),
        "tools/call" => call(tools, params)?,
        _ => return Err(json!({"code": METHOD_NOT_FOUND, "message": "Method not found"})),
    };
    // Only the newest revision names itself in each request, and only it has this field.
    if params["_meta"]["io.modelcontextprotocol/protocolVersion"].is_string() {
        result["resultType"] = "complete".into();
    }
    Ok(result)
}

fn never_cached(mut result: Value) -> Value {
    result["ttlMs"] = 0.into();
    result["cacheScope"] = "private".into();
    result
}

/// A CLI hands the schema on to its model's API, and OpenAI refuses one without `properties`.
fn listed(tool: &ScriptedTool) -> Value {
    let mut schema = tool.input_schema.clone();
    if schema["properties"].is_null() {
        schema["properties"] = json!({});
    }
    json!({"name": server_and_name(tool).1, "description": tool.description, "inputSchema": schema})
}

fn call(tools: &[ScriptedTool], params: &Value) -> Result<Value, Value> {
    let name = &params["name"];
    let Some(tool) = tools.iter().find(|tool| *name == server_and_name(tool).1) else {
        return Err(json!({"code": INVALID_PARAMS, "message": format!("Unknown tool: {name}")}));
    };
    let told = tool.answer(params.get("arguments").unwrap_or(&json!({})));
    let (Ok(text) | Err(text)) = &told;
    Ok(json!({"content": [{"type": "text", "text": text}], "isError": told.is_err()}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_tool_and_an_unknown_method_have_codes_of_their_own() {
        let code = |method| {
            let request = json!({"method": method, "params": {"name": "absent"}});
            result(&[], "tracker", &request).unwrap_err()["code"].take()
        };
        assert_eq!(code("tools/call"), -32602);
        assert_eq!(code("prompts/list"), -32601);
    }

    #[test]
    fn a_client_of_the_newest_revision_gets_the_fields_that_it_requires() {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
        for method in ["server/discover", "tools/list"] {
            let request = json!({"method": method, "params": {"_meta": meta}});
            let result = result(&[], "tracker", &request).unwrap();
            assert_eq!(result["resultType"], "complete");
            assert_eq!(result["ttlMs"], 0);
            assert_eq!(result["cacheScope"], "private");
        }
    }
}
