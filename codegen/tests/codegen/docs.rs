//! The generated docs lead to constructors, and rustdoc finds no fault in them.

use std::fmt::Write;
use std::fs;

use crdsmith_codegen::{Config, Part};
use crdsmith_testkit::Consumer;

use crate::support::*;

#[test]
fn each_link_resolves_whatever_is_left_out() {
    let consumer = Consumer::with_runtime("documented");
    let mut library = String::from("//! Bindings.\n#![deny(warnings, missing_docs)]\n");
    for (module, part) in [
        ("whole", None),
        ("no_factories", Some(Part::Factories)),
        ("no_readiness", Some(Part::Readiness)),
        ("no_schema", Some(Part::Schema)),
        ("no_docs", Some(Part::Docs)),
        ("no_core_names", Some(Part::CoreNames)),
        ("private", None),
    ] {
        let config = Config::new().input(fixture("core_types"));
        let config = part.into_iter().fold(config, Config::without);
        let folder = consumer.path().join("src").join(module);
        write_to(&folder, &mut config.generate().unwrap()).unwrap();
        let visibility = if module == "private" { "" } else { "pub " };
        writeln!(library, "/// A variant.\n{visibility}mod {module};").unwrap();
    }
    library += "pub use private::new_example_com::v1::Pool;\n";
    consumer.write("src/lib.rs", library);
    consumer.cargo("doc --no-deps --lib").exits(0);

    let site = Consumer::target().join("doc/documented");
    for module in ["whole", "no_core_names"] {
        for (page, constructor) in [
            ("v1/struct.Container.html", "fn.container.html"),
            ("v1/refs/struct.Container.html", "fn.container.html"),
            ("v1/factories/struct.Container.html", "fn.env_var.html"),
            ("v1beta1/factories/struct.Watcher.html", "fn.container.html"),
            (
                "v1beta1/factories/fn.watcher.html",
                "fn.label_selector.html",
            ),
        ] {
            let page = site.join(module).join("old_example_com").join(page);
            assert_holds(&fs::read_to_string(page).unwrap(), &[constructor]);
        }
    }
    fs::remove_dir_all(site).unwrap();
}

#[test]
fn a_field_s_name_finds_its_constructor_and_is_not_repeated() {
    let config = Config::new().input(fixture("core_types/watchers.yaml"));
    let code: String = config.generate().unwrap().files.into_values().collect();
    let expected = [
        "#[doc(alias(\"selector\"))]\n#[inline]\npub fn label_selector(",
        "/// Starts a value for [`Container::env()`].",
        "/// Start each with [`factories::env_var()`](super::factories::env_var()), or crdsmith-kubernetes' `env_var()`.",
        "rt::record!(Container {\n    env \"env\",\n    image \"image\",\n    name \"name\",\n});",
    ];
    assert_holds(&code, &expected);
    assert!(!code.contains("`image`") && !code.contains("`matchLabels`"));
}
