//! The parts that words play in a reference.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    /// A noun that always means an image.
    Picture,
    /// A noun for what an image usually is the whole of, such as a page.
    Sheet,
    /// A noun for what an image often shows one of, such as a receipt.
    Thing,
    /// A noun whose ordinal counts something else, such as a word or a row.
    Inner,
    Plural,
    /// Stands for a noun, as in "the second one".
    Pronoun,
    /// Stands between a number and its noun, such as 个.
    Counter,
    /// A counter that needs no noun, since it counts sheets, such as 张.
    SheetCounter,
    /// Makes the next number an ordinal, such as 第.
    BeforeOrdinal,
    /// Makes the previous number an ordinal, such as 番目.
    AfterOrdinal,
    /// Stands between a noun and its number, as in "image no. 2".
    NumberSign,

    Article,
    And,
    Through,
    /// A preposition of place.
    In,
    /// Joins a selector to its noun, such as 的.
    Link,
    /// A verb of a statement about an image.
    Is,
    /// Any other word that is no noun.
    Function,

    Last,
    Penultimate,
    /// Counts the next ordinal from the end, such as 倒数.
    Backwards,
    /// With a count, the images at the front or the back, such as 前 and 后.
    Front,
    Back,
    Middle,
    Left,
    Right,
    Next,
    Previous,
    Other,
    Each,
    All,
    Which,
    /// Turns the reference after it into a boundary, as in "everything after image 2".
    Beyond,
    /// Does the same to the reference before it, as in "from frame 5 onwards".
    Onwards,

    Not,
    /// Excludes the reference after it.
    Ignore,
    /// Excludes the reference before it.
    Ignored,
    /// A verb that excludes a reference when it is negated, as in "do not mention".
    Use,
    /// Says that an image is not the subject, as in "only an example".
    Aside,
    /// Opens a statement that introduces the images, as in "here are".
    Introduces,
    /// Asks for something that each image can answer alone.
    Describe,
    /// Asks for something that takes several images at once.
    Compare,
    /// Often does the same, but also occurs in other instructions, as in "the same format".
    Relates,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Classes(u64);

impl Classes {
    pub fn with(self, class: Class) -> Self {
        Self(self.0 | 1 << class as u64)
    }

    pub fn has(self, class: Class) -> bool {
        self.0 >> class as u64 & 1 == 1
    }
}
