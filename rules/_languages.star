"""What contracts on findings and coverage know of languages."""

def known_languages():
    """Returns how reports treat some kinds of file.

    `together` lists the extensions that one coverage tool measures. A report that has a file with one should have the others too.
    `unmeasured` are the files that such a tool leaves out on purpose.
    `lineless` are those for which a tool's line numbers are not the file's, as it counts within a notebook's cell.
    """
    javascript = "js jsx mjs cjs ts tsx mts cts vue svelte".split()
    return dict(
        together = [javascript, ["java", "kt", "scala", "groovy"], ["c", "cc", "cpp", "cxx"]],
        unmeasured = ["**/*_test.go", "**/testdata/**/*.go", "**/*.{test,spec,d}.{*.,}{%s}" % ",".join(javascript)],
        lineless = ["**/*.ipynb"],
    )
