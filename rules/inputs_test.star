"""Tests of inputs.star."""

load(":inputs.star", "dotenv_inputs", "go_versions", "node_install_inputs", "package_inputs", "python_install_inputs", "python_versions")

_FILES = """
    GATES.star README.md go.work root.go docs/a.md .github/ci.yml scripts/gen.sh core/core.go
    libs/lint.json libs/a/a.go libs/a/deep/d.go libs/a/inner/i.go libs/b/b.go libs/shared/s.json w[1]/index.js
""".split()

def _package(dir, dep_dirs = []):
    return struct(name = dir, dir = dir, dep_dirs = dep_dirs)

def _tree(t):
    for file in _FILES[1:]:
        t.write(file, "")

def _taken(patterns):
    return " ".join(match_paths(patterns, _FILES))

def test_a_package_has_its_dependencies_and_what_no_package_holds(t):
    _tree(t)
    a, b = _package("libs/a"), _package("libs/b", ["core"])
    inputs_of = package_inputs([a, b, _package("core")], ["w[1]"])
    t.equal(_taken(inputs_of(b)), "go.work root.go scripts/gen.sh core/core.go libs/lint.json libs/b/b.go libs/shared/s.json")
    t.equal(_taken(inputs_of("w[1]")), "go.work root.go scripts/gen.sh libs/lint.json libs/shared/s.json w[1]/index.js")
    t.fails(lambda: inputs_of("elsewhere"), "is in none of the groups")

def test_nested_packages_of_the_same_group_can_be_left_out(t):
    _tree(t)
    root, a, inner = _package("."), _package("libs/a"), _package("libs/a/inner", ["."])
    inputs_of = package_inputs([root, a, inner], ["w[1]"])
    t.equal(inputs_of(root), ["**"])
    t.equal(_taken(inputs_of(root, nested = False)), " ".join([file for file in _FILES if not file.startswith("libs/a/")]))
    t.equal(_taken(inputs_of(a, nested = False)), "go.work libs/lint.json libs/a/a.go libs/a/deep/d.go")
    t.true("core/core.go" in _taken(inputs_of(inner, nested = False)), "it has all of the root's module")

def test_another_groups_package_in_the_root_hides_nothing(t):
    _tree(t)
    t.true("scripts/gen.sh" in _taken(package_inputs(["."], ["w[1]"])("w[1]")))

def test_uses_leads_on_to_dependencies(t):
    _tree(t)
    inputs_of = package_inputs([_package("libs/b", ["core"]), _package("core"), _package("libs/a")], ["w[1]"], uses = {"w[1]": ["libs/b"]}, prose = [])
    t.equal(_taken(inputs_of("w[1]")), "README.md go.work root.go docs/a.md scripts/gen.sh core/core.go libs/lint.json libs/b/b.go libs/shared/s.json w[1]/index.js")

def test_a_workspace_of_go_or_cargo_has_every_manifest(t):
    _tree(t)
    t.write("core/go.mod", "")
    absent = ["core/go.mod", "core/Cargo.toml", "core/core.go", ".cargo/config.toml", "libs/.npmrc"]

    def taken(manifest):
        group = [struct(name = dir, dir = dir, dep_dirs = [], file = dir + "/" + manifest) for dir in ["libs/b", "core"]]
        return " ".join(match_paths(package_inputs(group)(group[0]), absent))

    t.equal(taken("go.mod"), "core/go.mod libs/.npmrc")
    t.equal(taken("Cargo.toml"), "core/Cargo.toml .cargo/config.toml libs/.npmrc")
    t.equal(taken("package.json"), "libs/.npmrc")

def test_an_install_has_the_settings_that_may_appear(t):
    paths = ".npmrc web/.npmrc web/patches/a.patch web/index.js web/apps/a/binding.gyp web/apps/b/package.json other/package.json".split()
    t.equal(match_paths(node_install_inputs("web"), paths), paths[:3])
    t.equal(match_paths(node_install_inputs("web", [_package("web/apps/a")]), paths), paths[:3] + paths[4:6])
    beside = ["web/README.md", "web/apps/a/LICENSE", "web/apps/a/src/a.js"]
    t.equal(match_paths(node_install_inputs("web", [_package("web/apps/a")], yarn_1 = True), beside), beside[:2])
    t.equal(match_paths(dotenv_inputs("web"), [".env", "web/.env.local"]), ["web/.env.local"])

def test_a_python_package_that_is_built_has_its_metadata(t):
    paths = ["uv.toml", "a/README.md", "a/src/a/__init__.py", "a/src/a/code.py", "b/README.md"]
    t.write("a/pyproject.toml", "[build-system]\n")
    t.write("b/pyproject.toml", "[project]\n")
    t.equal(match_paths(python_install_inputs(".", [_package("a"), _package("b")]), paths), paths[:3])

def test_versions_are_tools(t):
    t.write("a", "")
    gate(name = "g", commands = [["true"]], inputs = ["a"], tools = go_versions() + python_versions(["poetry", "run", "python"]))
    t.equal(t.plan("g").names, ["g"])
    t.fails(lambda: python_versions("python3"), "must be a list")
