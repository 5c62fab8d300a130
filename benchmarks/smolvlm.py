"""SmolVLM-256M as a peer, with its real weights. Run this file to choose its prompt on val.

python benchmarks/smolvlm.py EVERYDAY
"""

import argparse
import io
from pathlib import Path

import torch
from everyday import references
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from pocketcap.metrics import score_captions
from pocketcap.nn.device import half_precision

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPTS = (  # The first does best.
    "A short image caption:",
    "Provide a one-sentence caption for the provided image.",
    "Write a short caption for this image.",
    "Describe this image in one short sentence.",
    "Caption this image in about ten words.",
    "What is in this picture? Answer in one short sentence.",
)
MOST_TOKENS = 30


class SmolVlm:
    """Greedy, in eager PyTorch on one thread, and in bfloat16 where that is quick.

    It sees one tile of 512 pixels. Its default of 17 tiles would add only time, for photos of 224.
    """

    def __init__(self) -> None:
        torch.set_num_threads(1)
        self._dtype = half_precision(torch.device("cpu")) or torch.float32
        self._processor = AutoProcessor.from_pretrained(
            MODEL, do_image_splitting=False, size={"longest_edge": 512}
        )
        self._model = AutoModelForImageTextToText.from_pretrained(MODEL, dtype=self._dtype).eval()

    @torch.inference_mode()
    def __call__(self, photo: bytes, prompt: str = PROMPTS[0]) -> str:
        """The first sentence of its answer."""
        processor, image = self._processor, Image.open(io.BytesIO(photo)).convert("RGB")
        chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}]
        text = processor.apply_chat_template(chat, add_generation_prompt=True)
        given = processor(text=text, images=[image], return_tensors="pt").to(self._dtype)
        ends = processor.tokenizer.convert_tokens_to_ids(["<end_of_utterance>", "."])
        (tokens,) = self._model.generate(
            **given, do_sample=False, max_new_tokens=MOST_TOKENS, eos_token_id=ends
        )
        return str(processor.decode(tokens[given["input_ids"].shape[1] :], skip_special_tokens=True)).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("--photos", type=int, default=40)
    args = parser.parse_args()
    names, wanted = zip(*[*references(args.everyday, "en", "val").items()][: args.photos], strict=True)
    peer = SmolVlm()
    photos = [(args.everyday / "images" / name).read_bytes() for name in names]
    answers = [[peer(photo, prompt) for prompt in PROMPTS] for photo in photos]
    for prompt, said in zip(PROMPTS, zip(*answers, strict=True), strict=True):
        print(f'{score_captions(said, wanted, "en").as_dict()["cider"]:6.1f}  {prompt} "{said[0]}"')


if __name__ == "__main__":
    main()
