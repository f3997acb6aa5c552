"""The names found in the test photos, before and after ten of `captioner confirm`'s questions are answered truly.

The photos are those of `shared/subjects/score.py`. With --leave-one-out they are teaching photos, to tune on.
"""

from collections import Counter
from pathlib import Path

import captioner
from benchmarks.subjects import counted, parser, read_subjects, strangers, summary, taught


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--strangers", type=int, default=10)
    arguments.add_argument("--questions", type=int, default=10, help="for each group")
    arguments.add_argument("--leave-one-out", action="store_true")
    options = arguments.parse_args()
    subjects, before, after = read_subjects(options.subjects), Counter(), Counter()
    for group in options.groups:
        own, others = ([each for each in subjects if (each["group"] == group) == is_own] for is_own in (True, False))
        for left_out in range(3) if options.leave_one_out else [None]:
            untaught = [photo for each in others for photo in each["teach"]]
            if left_out is None:
                untaught += [photo for each in others for photo in each["test"]]
                truth = {photo: each["name"] for each in own for photo in each["test"]}
                truth |= dict.fromkeys(strangers()[: options.strangers])
            else:
                truth = {each["teach"][left_out]: each["name"] for each in own}
            truth |= dict.fromkeys(untaught)
            with taught(own, options.keep, left_out) as workspace:
                before += counted(workspace, truth, untaught, options.show)
                for _ in range(options.questions):
                    for question in captioner.questions(workspace, [*truth])[:1]:
                        captioner.answer(workspace, question, truth[Path(question.file)] == question.name)
                after += counted(workspace, truth, untaught)
    print(f"As taught: {summary(before)}")
    print(f"After {options.questions} answers for each group: {summary(after)}")


if __name__ == "__main__":
    main()
