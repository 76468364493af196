"""What the gates of a package depend on: its files, and the versions of its tools."""

load(":_manifests.star", "manifests")
load(":_tool.star", "tool")

_OF_OTHER_TOOLS = [".changeset/", ".gates-accepted/", ".github/", ".gitlab/", ".husky/", ".idea/", ".vscode/"]

# A pattern without ** also takes the files that git ignores. That is right for .env, but these change as gates run.
_LEFTOVERS = "!**/{.DS_Store,.coverage,.eslintcache,*.tsbuildinfo,*-debug.log}"

def package_inputs(*groups, uses = {}, prose = ["*.md", "doc/", "docs/"]):
    """Returns a function `inputs_of(package, nested = True)`, which gives the `inputs` of a package's gates.

    Those are the package's folder, the folders of the packages that it depends on, the files in the folders above these,
    and every folder that belongs to no package. Go and Cargo also read the other packages' manifests. `nested = False` leaves out the packages of the same group that lie
    inside those folders, as Go and Cargo do.

    Args:
      *groups: a list for each language or workspace. It holds packages from `workspace.star`, or folders.
      uses: a dict from a package's folder to the folders of others that it reads, though its manifest does not say so.
      prose: patterns of the folders, and of the files in the root, that no package reads from outside its own folder.

    Returns:
      A function that takes a package or a folder, and returns patterns. A folder depends on all that the packages in it do.
    """
    groups = [[_package(each) for each in group] for group in groups]
    with_files = set([file.rpartition("/")[0] or "." for file in glob(["**"])])
    folders = sorted(with_files | set(re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", read_file(".gitmodules", default = ""))))
    everyone = [package.dir for group in groups for package in group]
    layouts, reads = {}, {folder: list(others) for folder, others in uses.items()}
    for group in groups:
        around = _layout([package.dir for package in group], everyone, folders, prose + _OF_OTHER_TOOLS)
        manifest = getattr(group[0], "file", "") if group else ""
        layout = struct(around = around, manifest = manifest, of_workspace = _of_workspace(manifest) if len(group) > 1 else [])
        for package in group:
            layouts[(package.dir, package.name)] = layout
            layouts.setdefault((package.dir, ""), layout)
            if uses or len(groups) > 1:
                reads.setdefault(package.dir, []).extend(package.dep_dirs)
    unread = ["!" + pattern for pattern in ["GATES.star"] + prose if "/" not in pattern]

    # A package is needed by many, so what it brings is worked out once.
    brings = {folder: _brought_by(folder) for folder in everyone}

    def inputs_of(package, nested = True):
        if type(package) == "string":
            folder = package.rstrip("/")
            inside = [each for group in groups for each in group if manifests.inside(each.dir, folder)]
            package = struct(name = "", dir = folder, dep_dirs = [d for each in inside for d in each.dep_dirs if not manifests.inside(d, folder)])
        layout = layouts.get((package.dir, package.name))
        if not layout:
            fail("inputs_of: %s is in none of the groups that package_inputs was given" % package.dir)
        needed = _reachable([package.dir] + list(package.dep_dirs), reads)
        brought = [brings[folder] if folder in brings else _brought_by(folder) for folder in needed]
        around = {} if nested else layout.around
        own = [pattern for folder, whole, _ in brought for pattern in (around[folder] if folder in around else whole)]
        if "**" in own:
            return ["**"]
        above = set([outer for _, _, outers in brought for outer in outers]) - needed
        patterns = own + [_directly_in(folder) for folder in above] + layout.around.get(None, []) + layout.of_workspace

        # Go finds the modules inside a module by their manifests, and Cargo its settings in each folder on the way up.
        if package.dir in around and layout.manifest.endswith("go.mod"):
            patterns.append(_within(package.dir, "**/go.mod"))
        if layout.manifest.endswith("Cargo.toml"):
            patterns += [_within(folder, ".cargo/") for folder in _above(package.dir) + [package.dir]]

        # The Go files above a module are another module's.
        patterns += ["!" + _directly_in(folder) + ".go" for folder in above if not nested and folder in layout.around]
        return list(set(patterns)) + ([] if "." in needed else unread) + [_LEFTOVERS]

    return inputs_of

_NODE_INSTALL_FILES = ",".join("""
    package.json package.json5 package.yaml binding.gyp package-lock.json npm-shrinkwrap.json .npmrc
    pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.* yarn.lock .yarnrc .yarnrc.yml .yarnclean .yarn-metadata.json bun.lock bun.lockb bunfig.toml
""".split())

_PYTHON_INSTALL_FILES = "pyproject.toml,setup.py,setup.cfg,uv.lock,uv.toml,poetry.lock,poetry.toml,.python-version,.python-versions"

def node_install_inputs(dir = ".", packages = [], yarn_1 = False):
    """Returns the `inputs` of a gate that installs Node.js packages: the manifests, lock files, settings and patches that npm, pnpm, Yarn or Bun looks for.

    Args:
      dir: the project's folder.
      packages: those of its workspace, from `node_packages`.
      yarn_1: whether to add the files directly in each package's folder, which Yarn 1 lists and partly reads.
    """
    patterns = _looked_for(dir, packages, "package.json", _NODE_INSTALL_FILES) + [_within(dir, "patches/")]
    if yarn_1:
        patterns += list(set([_within(folder, "*") for folder in [dir] + [package.dir for package in packages]])) + [_LEFTOVERS, "!GATES.star"]
    return patterns

def python_install_inputs(dir = ".", packages = []):
    """Returns the `inputs` of a gate that installs Python packages: the manifests, lock files and settings that uv or Poetry looks for.

    A package with a build system adds what its metadata may come from: the files directly in its folder, and its top `__init__.py`.

    Args:
      dir: the project's folder.
      packages: those of its workspace, from `python_projects`.
    """
    patterns = _looked_for(dir, packages, "pyproject.toml", _PYTHON_INSTALL_FILES) + [_within(dir, "**/pyproject.toml")]
    built = [folder for folder in [dir] + [package.dir for package in packages] if "[build-system]" in read_file(folder + "/pyproject.toml", "")]
    patterns += [_within(folder, pattern) for folder in built for pattern in ["*", "{src/,}*/__init__.py"]]
    return list(set(patterns)) + ([_LEFTOVERS, "!GATES.star"] if built else [])

def dotenv_inputs(dir = "."):
    """Returns the `inputs` for a folder's `.env` files, which Vite, Next.js and others read. Git often ignores them, and `**` then leaves them out.

    Args:
      dir: the folder.
    """
    return [_within(dir, ".env*")]

def _looked_for(dir, packages, manifest, names):
    """Returns patterns for some names in a project's folder, in its packages' and in those above them.

    Only the manifest gets a `**`: with one, a name that no file has would be searched for in all that git ignores.
    """
    names = "{%s}" % names
    inner = [package.dir for package in packages if package.dir != dir]
    folders = set(_above(dir) + [dir] + [outer for folder in inner for outer in _above(folder)])
    patterns = [_within(folder, names) for folder in folders] + [_within(_above(folder)[-1], "*/" + names) for folder in inner]
    return list(set(patterns)) + ([_within(dir, "**/" + manifest)] if inner else [])

def _within(folder, pattern):
    return pattern if folder == "." else tool.literal(folder) + "/" + pattern

def go_versions(lint = False):
    """Returns the `tools` of a cached gate that runs Go: its version, and the settings that change what it builds and tests.

    Args:
      lint: whether the version of golangci-lint counts too.
    """
    return [["go", "env", "GOVERSION", "GOFLAGS", "GOEXPERIMENT", "GOOS", "GOARCH", "CGO_ENABLED"]] + ([["golangci-lint", "version"]] if lint else [])

def python_versions(python = ["python3"], **options):
    """Returns the `tools` of a cached gate whose Python environment no gate installs: the versions of all that is in it.

    Args:
      python: the words that start that Python.
      **options: passed to `command`.
    """
    listing = "import importlib.metadata as m, sys; print(sys.version, sorted(str((d.metadata['Name'], d.version)) for d in m.distributions()))"
    return [command(tool.words("python_versions", python, "python") + ["-c", listing], **options)]

def _package(value):
    return struct(name = "", dir = value.rstrip("/"), dep_dirs = []) if type(value) == "string" else value

def _brought_by(folder):
    """Returns the folder, the patterns for all of it, and the folders above it."""
    return folder, [_under(folder)], _above(folder)

def _of_workspace(manifest):
    """Returns the patterns for what the tool of a workspace reads beside the package that it builds."""
    if manifest.endswith("Cargo.toml"):
        return ["**/Cargo.toml"]
    if manifest.endswith("go.mod") and glob(["**/go.work"]):
        return [pattern for pattern in ["**/go.mod", "**/go.sum"] if glob([pattern])]  # together they choose the versions
    return []

def _under(folder):
    return "**" if folder == "." else tool.literal(folder) + "/"

def _directly_in(folder):
    return "*" if folder == "." else tool.literal(folder) + "/*"

def _above(folder):
    """Returns the folders above one, from the root down."""
    segments = [] if folder == "." else folder.split("/")
    return ["/".join(segments[:length]) or "." for length in range(len(segments))]

def _reachable(folders, reads):
    found = set(folders)
    for _ in reads:
        more = set([other for folder in found for other in reads.get(folder, [])]) - found
        if not more:
            break
        found |= more
    return found

def _layout(own, everyone, folders, unread):
    """Finds the files that lie around a group's packages.

    The result has the patterns for each package that holds others, and under None those for what no package holds.
    A package of another group that holds one of this group, or lies inside one, is a folder like any other.
    """
    own = set(own)
    above_own = set([outer for folder in own for outer in _above(folder)])
    packages = own | set([folder for folder in everyone if folder not in above_own and not own.intersection(_above(folder))])
    holders = set([outer for folder in packages for outer in _above(folder)])
    around = {}
    for folder in sorted(holders.union(folders)):
        owner, pattern = None, None
        for step in _above(folder) + [folder]:
            if step in packages:
                owner = step
            if step not in holders:
                pattern = None if step in packages else _under(step)
                break
        if folder in holders:
            pattern = _directly_in(folder)
        if pattern and (owner in own or not owner and not match_paths(unread, [pattern.replace("\\", "") + "_"])):
            around.setdefault(owner, set()).add(pattern)
    return {owner: list(patterns) for owner, patterns in around.items()}
