"""faster-whisper as its users run it: `faster.py MODEL plain|batched THREADS AUDIO...`.

Prints each file's text on a line.
"""

import sys

# CTranslate2 imports these wherever they are installed, which would add seconds to its start.
sys.modules.update({"torch": None, "transformers": None})  # type: ignore[dict-item]

from faster_whisper import BatchedInferencePipeline, WhisperModel  # noqa: E402

folder, mode, threads, *paths = sys.argv[1:]
model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=int(threads))
runner = BatchedInferencePipeline(model) if mode == "batched" else model
for path in paths:
    segments, _ = runner.transcribe(path, beam_size=1, word_timestamps=True)
    print("".join(word.word for segment in segments for word in segment.words))
