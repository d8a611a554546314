//! Holds `schemas/settings.schema.json` to the struct. `UPDATE_SCHEMA=1 cargo test --lib schema` rewrites it.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::{Setting, SettingValues};

impl<T: JsonSchema> JsonSchema for Setting<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

#[test]
fn the_published_schema_is_that_of_the_settings() {
    // No setting is required, and an editor has no use for Rust's integer widths.
    let loosen = RecursiveTransform(|schema: &mut Schema| {
        let Some(keys) = schema.as_object_mut() else {
            return;
        };
        keys.retain(|key, _| key != "required" && key != "format");
    });
    let generator =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = generator
        .with_transform(loosen)
        .into_generator()
        .into_root_schema_for::<SettingValues>();
    schema.insert("title".into(), "skillsift settings".into());
    let generated = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/schemas/settings.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(file, &generated).unwrap();
    }
    let published = std::fs::read_to_string(file).unwrap();
    assert!(
        published == generated,
        "the schema is out of date: run `UPDATE_SCHEMA=1 cargo test --lib schema`"
    );
}
