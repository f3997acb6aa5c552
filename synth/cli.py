"""The `synth` program."""

from synth.terminal.program import program

main = program(
    "synth",
    "Make and curate synthetic pairs that show a captioner a novel object.",
    {
        "Bring data": ("download", "init", "add", "check", "split"),
        "Make pairs": ("generate", "score", "rewrite"),
        "Review them": ("review", "list", "flag", "accept"),
        "Share them": ("export", "card"),
        "Tidy up": ("space", "update"),
    },
)
