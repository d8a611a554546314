//! Shows what a run will cost: as the result of a dry run, or before the question.

use anyhow::Result;
use serde_json::json;

use crate::cli::out;
use crate::cli::paid::Terms;
use crate::eval::{Outlook, Prices, Quote, Rig};
use crate::report::quote;

/// `rig` is absent when no model is named.
pub fn dry_run(outlook: &Outlook, rig: Option<&Rig>, terms: &Terms, as_json: bool) -> Result<()> {
    let priced = outlook.quote(rig.map_or(Prices { agent: terms.price(), judge: terms.price() }, Rig::prices));
    let notes = notes(outlook, &priced, rig, terms);
    if as_json {
        notes.iter().for_each(out::note);
        let mut object = json!({"model": terms.model.as_ref().map(ToString::to_string), "agent": terms.agent});
        if let (Some(object), serde_json::Value::Object(fields)) =
            (object.as_object_mut(), serde_json::to_value(&priced)?)
        {
            object.extend(fields);
        }
        return out::json(&object);
    }
    out::print(quote::skills(&priced));
    quote::left_out(&priced).iter().for_each(|line| out::say(format!("\n{line}")));
    out::print(format!("\n{}\n", quote::totals(&priced)));
    notes.iter().for_each(out::say);
    out::say("This was a dry run: no model was called.");
    Ok(())
}

pub fn before_spending(outlook: &Outlook, priced: &Quote, rig: &Rig, terms: &Terms) {
    out::note(format!("Estimate for {}: {}.", rig.worker.spec, priced.estimate));
    notes(outlook, priced, Some(rig), terms).iter().for_each(out::note);
}

fn notes(outlook: &Outlook, priced: &Quote, rig: Option<&Rig>, terms: &Terms) -> Vec<String> {
    let mut notes = quote::notes(priced, terms.wallet.budget());
    let Some(rig) = rig else {
        notes.push("Name a --model to see its price and what is already cached.".to_owned());
        return notes;
    };
    if rig.prices().agent.is_none() {
        notes.push(rig.worker.spec.unknown_price());
    }
    if rig.judged && rig.prices().judge.is_none() && rig.judge.spec != rig.worker.spec {
        notes.push(format!("The price of the judge, {}, is unknown; give it with --price-file.", rig.judge.spec));
    }
    if priced.estimate.high.cost_usd.is_none() {
        let nearest = outlook.quote(rig.nearest_prices()).estimate;
        notes.extend(nearest.high.cost_usd.map(|_| format!("At that price: {nearest}.")));
    }
    let overshoot = rig.worker.choice.overshoot().filter(|_| terms.wallet.budget().is_some());
    notes.extend(overshoot.map(str::to_owned));
    notes
}
