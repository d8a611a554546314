//! Fits tools to a provider's rules for names and schemas, and gives their calls back as the caller knows them.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::base::text;
use crate::model::{ModelId, Provider, ToolCall, ToolSpec};

/// Of a name that is too long, this many characters from the start are kept, and as much of the end as fits.
const KEPT_START: usize = 16;
const DIGEST_CHARS: usize = 6;

#[derive(Clone, Copy)]
pub struct ToolRules {
    longest_name: usize,
    /// Gemini takes only identifiers as the names of parameters, and no schema without any.
    is_gemini: bool,
}

impl ToolRules {
    pub fn of(model: &ModelId) -> Self {
        let is_anthropic = model.provider == Provider::Anthropic;
        Self {
            longest_name: if is_anthropic { 128 } else { 64 },
            is_gemini: model.provider == Provider::Gemini || model.is_resold_from("google"),
        }
    }

    /// The tool as it is sent. Its schema is null where none may be sent.
    pub fn fit(self, tool: &ToolSpec) -> ToolSpec {
        let name = self.name(&tool.name);
        let mut description = tool.description.clone();
        // A skill tells the model to use the full name.
        if name != tool.name {
            description = format!("This is the tool `{}`. {description}", tool.name);
        }
        ToolSpec {
            name,
            description,
            schema: Arc::new(self.schema(&tool.schema)),
        }
    }

    /// Undoes [`Self::fit`] in a call to one of `tools`.
    pub fn restore(self, call: &mut ToolCall, tools: &[ToolSpec]) {
        let is_called = |tool: &&ToolSpec| self.name(&tool.name) == call.name;
        let Some(tool) = tools.iter().find(is_called) else {
            return;
        };
        call.name.clone_from(&tool.name);
        if let Some(arguments) = call.input.as_object_mut() {
            for Renamed { own, sent } in self.renamed_parameters(&tool.schema) {
                rename_key(arguments, &sent, &own);
            }
        }
    }

    /// The digest keeps apart two names that differ only in what is cut out.
    fn name(self, own: &str) -> String {
        let letters = Vec::from_iter(own.chars());
        if letters.len() <= self.longest_name {
            return own.to_owned();
        }
        let kept_end = self.longest_name - KEPT_START - DIGEST_CHARS - "__".len();
        let start = String::from_iter(&letters[..KEPT_START]);
        let end = String::from_iter(&letters[letters.len() - kept_end..]);
        format!("{start}_{}_{end}", &text::digest(own)[..DIGEST_CHARS])
    }

    fn schema(self, own: &Value) -> Value {
        let mut schema = own.clone();
        // OpenAI refuses an object without `properties`.
        if !schema["properties"].is_object() {
            *super::field(&mut schema, "properties") = json!({});
        }
        if self.is_gemini && schema["properties"] == json!({}) {
            return Value::Null;
        }
        give_arrays_items(&mut schema);
        for Renamed { own, sent } in self.renamed_parameters(own) {
            if let Some(properties) = schema["properties"].as_object_mut() {
                rename_key(properties, &own, &sent);
            }
            if let Some(Value::Array(required)) = schema.get_mut("required")
                && let Some(name) = required.iter_mut().find(|name| **name == own)
            {
                *name = sent.into();
            }
        }
        schema
    }

    fn renamed_parameters(self, schema: &Value) -> Vec<Renamed> {
        let mut renamed: Vec<Renamed> = Vec::new();
        if self.is_gemini
            && let Some(properties) = schema["properties"].as_object()
        {
            for own in properties.keys() {
                let mut sent = identifier(own);
                if sent == *own {
                    continue;
                }
                while properties.contains_key(&sent) || renamed.iter().any(|it| it.sent == sent) {
                    sent.push('_');
                }
                let own = own.clone();
                renamed.push(Renamed { own, sent });
            }
        }
        renamed
    }
}

/// A parameter that is sent under another name.
struct Renamed {
    own: String,
    sent: String,
}

fn identifier(name: &str) -> String {
    let plain = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if plain.starts_with(|first: char| !first.is_ascii_digit()) {
        plain
    } else {
        format!("_{plain}")
    }
}

fn rename_key(object: &mut Map<String, Value>, from: &str, to: &str) {
    if let Some(value) = object.shift_remove(from) {
        object.insert(to.to_owned(), value);
    }
}

/// OpenAI refuses an array without `items`. An empty schema there allows anything, as none does.
fn give_arrays_items(schema: &mut Value) {
    if schema["type"] == "array" && schema["items"].is_null() {
        schema["items"] = json!({});
    }
    if let Some(items) = schema.get_mut("items") {
        give_arrays_items(items);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for property in properties.values_mut() {
            give_arrays_items(property);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(model: &str) -> ToolRules {
        ToolRules::of(&model.parse().unwrap())
    }

    fn tool(name: &str, schema: Value) -> ToolSpec {
        ToolSpec {
            name: name.to_owned(),
            description: String::new(),
            schema: schema.into(),
        }
    }

    #[test]
    fn a_tool_within_the_rules_is_sent_as_it_is() {
        let schema = json!({"type": "object", "properties": {"-i": {"type": "boolean"}}});
        let sent = rules("openai/any").fit(&tool("Grep", schema.clone()));
        assert_eq!(sent.name, "Grep");
        assert_eq!(sent.description, "");
        assert_eq!(*sent.schema, schema);
    }

    #[test]
    fn long_names_that_differ_in_the_middle_stay_apart() {
        let long = |middle| format!("mcp__plugin_tracker_{middle}_{}__search", "x".repeat(50));
        let tools = ["a", "b"].map(|middle| tool(&long(middle), json!({})));
        let rules = rules("compat/any");
        for tool in &tools {
            let mut call = ToolCall {
                id: String::new(),
                name: rules.fit(tool).name,
                input: json!({}),
            };
            assert_eq!(call.name.len(), 64);
            rules.restore(&mut call, &tools);
            assert_eq!(call.name, tool.name);
        }
    }

    #[test]
    fn a_renamed_parameter_takes_no_others_name_and_stays_required() {
        let properties = json!({"a-b": {}, "a.b": {}, "a_b": {}, "2nd": {}});
        let tools = [tool(
            "t",
            json!({"properties": properties, "required": ["a-b"]}),
        )];
        let rules = rules("openrouter/google/any");
        let sent = json!({"a_b": {}, "a_b_": {}, "a_b__": {}, "_2nd": {}});
        assert_eq!(
            *rules.fit(&tools[0]).schema,
            json!({"properties": sent, "required": ["a_b_"]})
        );
        let mut call = ToolCall {
            id: String::new(),
            name: "t".to_owned(),
            input: json!({"a_b": 0, "a_b_": 1, "a_b__": 2}),
        };
        rules.restore(&mut call, &tools);
        assert_eq!(call.input, json!({"a_b": 0, "a-b": 1, "a.b": 2}));
    }
}
