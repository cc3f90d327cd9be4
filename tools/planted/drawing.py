"""Receipts, signs and shapes, large enough to be read at low detail."""

from PIL import Image, ImageDraw, ImageFont

SIDE = 512
COLOURS = {
    "red": "#e01010",
    "green": "#10a020",
    "blue": "#1040e0",
    "yellow": "#ffe600",
    "purple": "#8020b0",
    "orange": "#ff8800",
    "pink": "#ff9ccb",
    "brown": "#7a4518",
    "black": "#000000",
    "gray": "#909090",
}
SHAPES = ("circle", "square", "triangle")


def write(pen: ImageDraw.ImageDraw, at: tuple[int, int], text: str, size: int, anchor: str) -> None:
    # The built-in font is the same on every machine. It has no bold, so an outline stands in.
    font = ImageFont.load_default(size)
    pen.text(at, text, "black", font, anchor, stroke_width=size // 40)


def receipt(prices: dict[str, int]) -> Image.Image:
    image = Image.new("RGB", (SIDE, SIDE), "#b8b8b8")
    pen = ImageDraw.Draw(image)
    pen.rectangle((56, 20, 456, 492), "white")
    write(pen, (256, 76), "RECEIPT", 48, "mm")
    for line, (item, price) in enumerate(prices.items()):
        write(pen, (84, 170 + 56 * line), item, 32, "lm")
        write(pen, (428, 170 + 56 * line), f"${price}", 32, "rm")
    pen.line((84, 345, 428, 345), "black", 3)
    write(pen, (84, 412), "TOTAL", 54, "lm")
    write(pen, (428, 412), f"${sum(prices.values())}", 54, "rm")
    return image


def sign(word: str) -> Image.Image:
    image = Image.new("RGB", (SIDE, SIDE), "#cfe3f2")
    pen = ImageDraw.Draw(image)
    pen.rectangle((242, 300, 270, SIDE), "#606060")
    pen.rounded_rectangle((30, 130, 482, 320), 20, "white", "black", 8)
    write(pen, (256, 225), word.upper(), 84, "mm")
    return image


def shape(form: str, colour: str) -> Image.Image:
    image = Image.new("RGB", (SIDE, SIDE), "white")
    pen, box, fill = ImageDraw.Draw(image), (96, 96, 416, 416), COLOURS[colour]
    if form == "circle":
        pen.ellipse(box, fill)
    elif form == "square":
        pen.rectangle(box, fill)
    else:
        pen.polygon([(256, 86), (436, 416), (76, 416)], fill)
    return image
