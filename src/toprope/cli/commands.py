"""Every command, as `--help` groups them, with the module in this package that defines it."""

GROUPS = {
    "Flows": {
        "work": "work",
    },
    "Runs": {
        "status": "status",
        "approve": "answers",
        "revise": "answers",
        "answer": "answers",
        "waive": "answers",
        "resume": "answers",
        "cancel": "answers",
        "wait": "status",
        "diff": "inspect",
        "log": "inspect",
        "_drive": "driving",
    },
    "Set-up": {
        "trust": "trust",
        "doctor": "doctor",
        "demo": "demo",
    },
}
