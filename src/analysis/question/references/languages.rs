//! The words of each language. A list is lower case and separated by spaces. A noun's plurals follow it after slashes,
//! and a slash at its end adds an "s".

use super::word_class::Class::{
    self, AfterOrdinal, All, And, Article, Aside, Back, Backwards, BeforeOrdinal, Beyond, Compare, Counter, Describe,
    Each, Front, Function, Ignore, Ignored, In, Inner, Introduces, Is, Last, Left, Link, Middle, Next, Not, NumberSign,
    Onwards, Other, Penultimate, Picture, Previous, Pronoun, Relates, Right, Sheet, SheetCounter, Thing, Through, Use,
    Which,
};

pub struct Language {
    /// What the only image of a prompt is called.
    pub the_image: &'static str,
    /// An image by its number, which replaces `#`.
    pub numbered: &'static str,
    /// Each list counts from one, in one inflection.
    pub ordinals: &'static [&'static str],
    pub cardinals: &'static [&'static str],
    pub words: &'static [(Class, &'static str)],
}

/// Where two languages share a word, it has the classes of both, and belongs to the earlier language.
pub static LANGUAGES: [&Language; 10] =
    [&ENGLISH, &CHINESE, &JAPANESE, &KOREAN, &SPANISH, &PORTUGUESE, &FRENCH, &GERMAN, &ITALIAN, &RUSSIAN];

impl Language {
    pub fn is_english(&self) -> bool {
        std::ptr::eq(self, &ENGLISH)
    }
}

pub static ENGLISH: Language = Language {
    the_image: "the image",
    numbered: "image #",
    ordinals: &["first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth \
        fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"],
    cardinals: &["one two three four five six seven eight nine ten eleven twelve"],
    words: &[
        (Picture, "image/ picture/ photo/ photograph/ pic/ img/ screenshot/ snapshot/"),
        (Sheet, "page/ frame/ slide/ scan/ shot/ attachment/ upload/ file/ still/ thumbnail/"),
        (
            Thing,
            "figure/ fig/ chart/ graph/ plot/ diagram/ panel/ document/ doc/ receipt/ invoice/ product/ listing/ \
            ray/ xray/ radiograph/ slice/ screen/ view/ drawing/ painting/ sketch/ poster/ map/ card/ form/ ticket/ \
            sample/ exhibit/ scene/ mockup/ design/ render/ crop/ tile/ illustration/ selfie/ portrait/ input/",
        ),
        (
            Inner,
            "word/ letter/ character/ digit/ number/ line/ row/ column/ cell/ paragraph/ sentence/ heading/ \
            section/ chapter/ table/ entry/entries item/ field/ key/ value/ element/ bullet/ point/ step/ stage/ \
            part/ half quarter/ question/ answer/ option/ choice/ task/ rule/ reason/ attempt/ try guess/guesses \
            thing/ name/ time/ day/ week/ month/ year/ date/ minute/ hour/ century floor/ level/ grade/ class \
            place/ position/ rank/ prize/ aid hand glance/ sight impression/ opinion/ language/ person/people man \
            woman lady player/ bar/ tab/ button/ shelf lane/ gear edition/ generation/ version/ score/ scale/ \
            top total/ price/ amount/ size/ corner/ side/ edge/ response/ output/ result/ turn/ message/ example/",
        ),
        (Pronoun, "one/"),
        (NumberSign, "no nr num number id index idx"),
        (Article, "the"),
        (And, "and or vs versus plus nor"),
        (Through, "to through thru"),
        (In, "in on of from at within inside among about for"),
        (Is, "is are was were shows show has have contains contain depicts depict features displays"),
        (
            Function,
            "a an this that it its they them with without by as but if then so only just please do does did can \
            could would should will what where when why how who whose me you i we say says look looks seem appear \
            mean very more most least up out into over under there again too until give list write tell \
            anything everything any t s don",
        ),
        (Last, "last final"),
        (Penultimate, "penultimate"),
        (Middle, "middle center centre central"),
        (Left, "left leftmost top upper"),
        (Right, "right rightmost bottom lower"),
        (Next, "next following"),
        (Previous, "previous preceding"),
        (Other, "other/ remaining rest"),
        (Each, "each every per respectively separately individually"),
        (All, "all both these those either any"),
        (Which, "which choose pick select"),
        (Beyond, "after before since until till beyond past preceding following"),
        (Onwards, "onward/ inclusive forward/ later earlier follow/ precede/ backward/"),
        (Not, "not never t"),
        (
            Ignore,
            "ignore ignoring disregard disregarding skip skipping except excluding exclude omit forget besides \
            instead apart aside",
        ),
        (Ignored, "ignored disregarded skipped"),
        (
            Use,
            "referring leave leaving mention mentioning describe describing use using consider include discuss analyze analyse read look \
            looking refer talk care worry pay attention mind rely",
        ),
        (Aside, "example/ irrelevant unrelated distractor/ decoy/ mistake"),
        (Introduces, "here these below attached given provided uploaded receive have"),
        (Describe, "describe caption transcribe"),
        (
            Compare,
            "unlike compare compared comparing comparison differ differs difference/ than vs versus common match \
            matches rank sort",
        ),
        (
            Relates,
            "same similar different also too between change/ changed together combined sum story both \
            happens happened",
        ),
    ],
};

static CHINESE: Language = Language {
    the_image: "这张图片",
    numbered: "图#",
    ordinals: &[],
    cardinals: &[],
    words: &[
        (Picture, "图 图片 图像 照片 相片 截图 圖 圖片 圖像 截圖"),
        (Sheet, "页 頁 页面 帧 幀 幻灯片 画面"),
        (Thing, "图表 发票 收据 小票 商品 产品 文档 文件 海报"),
        (Inner, "行 列 字 词 句 段 步 题 名 层 次 排 项 条 位 天"),
        (Counter, "个 個 份 件"),
        (SheetCounter, "张 張 幅"),
        (BeforeOrdinal, "第"),
        (And, "和 与 與 跟 及 以及 或 或者 还是"),
        (Through, "到 至"),
        (Link, "的 那 这"),
        (Is, "是 为 展示 显示 只是 仅"),
        (
            Function,
            "一共 一样 一下 一句 一些 一起 一定 一般 一致 一种 一段 一直 一点 一律 请 但 只 试图 地图 识别 特别 类别 性别 意图 图案 图标",
        ),
        (Last, "最后 最後 最后一 最後一"),
        (Backwards, "倒数 倒數"),
        (Front, "前"),
        (Back, "后 後"),
        (Middle, "中间 中間"),
        (Left, "左 左边 左侧 左邊"),
        (Right, "右 右边 右侧 右邊"),
        (Next, "下一"),
        (Previous, "上一"),
        (Other, "其他 其它 其余 另一 另外 别的"),
        (Each, "每 每一 各 分别 分別 逐 逐一 依次"),
        (All, "所有 全部 这几 这些 這些 以上 以下"),
        (Which, "哪 哪一 哪些 哪几"),
        (Beyond, "奇数 偶数"),
        (Onwards, "之后 以后 之前 以前 后面 前面 开始 往后 起"),
        (Not, "不要 不用 别 不必 无需 勿 不"),
        (Ignore, "忽略 忽视 无视 跳过 除了 除 不是 而不是 而非 排除"),
        (Ignored, "以外 之外"),
        (Use, "管 看 考虑 描述 提 提到 提及 理会 使用 参考 分析"),
        (Aside, "示例 例子 无关 错了"),
        (Introduces, "这里有 这是 下面是 以下是 上传了 给你 共有"),
        (Describe, "描述"),
        (Compare, "比较 比較 对比 對比 区别 區別 差异 不同 相比 比 共同"),
        (Relates, "相同 一样 同一 也 变化 相似 之间 一致 总共"),
    ],
};

static JAPANESE: Language = Language {
    the_image: "この画像",
    numbered: "画像#",
    ordinals: &[],
    cardinals: &[],
    words: &[
        (Picture, "画像 写真 スクリーンショット イメージ"),
        (Sheet, "ページ フレーム スライド"),
        (Thing, "図 グラフ レシート 領収書 請求書 書類"),
        (Counter, "番目 つ目 つ 目"),
        (SheetCounter, "枚目 枚 ページ目"),
        (AfterOrdinal, "枚目 番目 つ目 ページ目"),
        (And, "と や または"),
        (Through, "から"),
        (Link, "の"),
        (Function, "は を が も"),
        (Front, "最初"),
        (Backwards, "最後から"),
        (Middle, "真ん中 中央"),
        (Left, "左側"),
        (Right, "右側"),
        (Other, "他 もう一方 残り"),
        (Each, "それぞれ"),
        (All, "すべて 全て 両方 これら"),
        (Which, "どの どちら どれ"),
        (Onwards, "以降 より 以後"),
        (Ignored, "無視 ではなく 除いて 除く"),
        (Describe, "説明"),
        (Compare, "違い 比べ 共通"),
        (Relates, "同じ"),
    ],
};

static KOREAN: Language = Language {
    the_image: "이 이미지",
    numbered: "이미지 #",
    ordinals: &["첫째 둘째 셋째 넷째"],
    cardinals: &["첫 두 세 네 다섯 여섯 일곱 여덟 아홉 열"],
    words: &[
        (Picture, "이미지 사진 그림 스크린샷"),
        (Sheet, "페이지 프레임 슬라이드"),
        (Thing, "영수증 상품 제품 문서 차트"),
        (Counter, "번째 번 개"),
        (SheetCounter, "장"),
        (AfterOrdinal, "번째 번"),
        (And, "와 과 및"),
        (Through, "부터"),
        (Link, "의"),
        (Function, "은 는 을 를 에 에서"),
        (Last, "마지막"),
        (Middle, "가운데"),
        (Left, "왼쪽"),
        (Right, "오른쪽"),
        (Other, "나머지"),
        (Each, "각 각각"),
        (All, "모든"),
        (Which, "어느"),
        (Onwards, "이후 이전 다음"),
        (Ignored, "무시 말고 제외 빼고"),
        (Describe, "설명"),
        (Compare, "비교 차이 공통"),
        (Relates, "같은"),
    ],
};

static SPANISH: Language = Language {
    the_image: "la imagen",
    numbered: "imagen #",
    ordinals: &[
        "primera segunda tercera cuarta quinta sexta séptima octava novena décima",
        "primer segundo tercer cuarto quinto sexto séptimo octavo noveno décimo",
        "primero segundo tercero",
    ],
    cardinals: &["uno dos tres cuatro cinco seis siete ocho"],
    words: &[
        (Picture, "imagen/imágenes foto/ fotografía/ captura/"),
        (Sheet, "página/ fotograma/ diapositiva/"),
        (Thing, "radiografía/ figura/ gráfico/ recibo/ factura/ producto/ documento/"),
        (NumberSign, "número nº"),
        (Article, "la el las los del"),
        (And, "y o"),
        (In, "en de"),
        (Is, "es muestra"),
        (Last, "última/ último/"),
        (Penultimate, "penúltima penúltimo"),
        (Front, "primeras primeros"),
        (Middle, "medio centro"),
        (Left, "izquierda"),
        (Right, "derecha"),
        (Other, "otra/ demás"),
        (Each, "cada"),
        (All, "todas ambas estas"),
        (Which, "cuál qué"),
        (Beyond, "después antes partir"),
        (Not, "no"),
        (Ignore, "ignora ignorando excepto salvo omite menos"),
        (Use, "describas menciones uses"),
        (Aside, "ejemplo"),
        (Compare, "compara diferencia/"),
        (Relates, "misma mismo también entre"),
    ],
};

static PORTUGUESE: Language = Language {
    the_image: "a imagem",
    numbered: "imagem #",
    ordinals: &[
        "primeira segunda terceira quarta quinta sexta sétima oitava nona décima",
        "primeiro segundo terceiro quarto quinto sexto sétimo oitavo nono décimo",
    ],
    cardinals: &["uma duas três quatro"],
    words: &[
        (Picture, "imagem/imagens fotografia/"),
        (Sheet, "quadro/"),
        (Thing, "produto/ fatura/"),
        (Article, "na da nas das o os"),
        (And, "e ou"),
        (In, "na da em"),
        (Is, "é mostra"),
        (Front, "primeiras primeiros"),
        (Middle, "meio"),
        (Left, "esquerda"),
        (Right, "direita"),
        (Other, "outra/"),
        (Which, "qual"),
        (Beyond, "depois após"),
        (Not, "não"),
        (Ignore, "exceto"),
        (Aside, "exemplo"),
        (Describe, "descreva"),
        (Compare, "diferença/"),
        (Relates, "mesma mesmo também"),
    ],
};

static FRENCH: Language = Language {
    the_image: "l'image",
    numbered: "image #",
    ordinals: &[
        "première deuxième troisième quatrième cinquième sixième septième huitième neuvième dixième",
        "premier deuxième troisième quatrième cinquième sixième septième huitième neuvième dixième",
        "première seconde",
    ],
    cardinals: &["une deux trois quatre cinq"],
    words: &[
        (Picture, "photographie/ capture/"),
        (Sheet, "diapositive/"),
        (Thing, "graphique/ reçu/ facture/ produit/"),
        (NumberSign, "numéro n"),
        (Article, "le les l du"),
        (And, "et"),
        (Through, "à"),
        (In, "dans sur"),
        (Is, "est montre"),
        (Last, "dernière/ dernier/"),
        (Penultimate, "avant-dernière avant-dernier"),
        (Front, "premières premiers"),
        (Middle, "milieu"),
        (Left, "gauche"),
        (Right, "droite"),
        (Other, "autre/"),
        (Each, "chaque chacune"),
        (All, "toutes ces"),
        (Which, "quelle laquelle"),
        (Beyond, "après avant"),
        (Not, "pas"),
        (Ignore, "ignorez ignorant sauf"),
        (Use, "compte"),
        (Aside, "exemple"),
        (Describe, "décris décrivez"),
        (Compare, "comparez différence/"),
        (Relates, "même aussi"),
    ],
};

static GERMAN: Language = Language {
    the_image: "das Bild",
    numbered: "Bild #",
    ordinals: &[
        "erste zweite dritte vierte fünfte sechste siebte achte neunte zehnte",
        "ersten zweiten dritten vierten fünften sechsten siebten achten neunten zehnten",
        "erstes zweites drittes viertes fünftes sechstes siebtes achtes neuntes zehntes",
    ],
    cardinals: &["eins zwei drei vier fünf", "eins beiden"],
    words: &[
        (Picture, "bild/bilder/bildern bildes aufnahme/aufnahmen"),
        (Sheet, "seite/seiten folie/folien"),
        (Thing, "abbildung/abbildungen diagramm beleg rechnung produkt dokument"),
        (NumberSign, "nummer"),
        (Article, "der die das dem den des im"),
        (And, "und oder"),
        (Through, "bis"),
        (In, "auf im von aus"),
        (Is, "ist zeigt"),
        (Function, "zu"),
        (Last, "letzte letzten letztes"),
        (Penultimate, "vorletzte vorletzten"),
        (Middle, "mittlere mittleren"),
        (Left, "linke linken"),
        (Right, "rechte rechten"),
        (Other, "andere anderen"),
        (Each, "jedes jedem jede jeweils"),
        (All, "alle allen beide beiden diese"),
        (Which, "welches welchem"),
        (Beyond, "nach vor ab"),
        (Not, "nicht"),
        (Ignore, "ignoriere außer"),
        (Ignored, "ignorieren"),
        (Aside, "beispiel"),
        (Describe, "beschreibe beschreiben"),
        (Compare, "vergleiche vergleichen unterschied unterschiede unterscheiden"),
        (Relates, "gleiche gleichen selbe dieselbe auch zwischen"),
    ],
};

static ITALIAN: Language = Language {
    the_image: "l'immagine",
    numbered: "immagine #",
    ordinals: &[
        "prima seconda terza quarta quinta sesta settima ottava nona decima",
        "primo secondo terzo quarto quinto sesto settimo ottavo nono decimo",
    ],
    cardinals: &["una due tre quattro"],
    words: &[
        (Picture, "immagine/immagini schermata"),
        (Sheet, "pagina/pagine fotogramma"),
        (Thing, "grafico scontrino fattura prodotto"),
        (NumberSign, "numero"),
        (Article, "il nella nell nel della dell"),
        (In, "nella nell nel di della dell"),
        (Is, "è"),
        (Last, "ultima ultimo ultime"),
        (Penultimate, "penultima"),
        (Front, "prime"),
        (Left, "sinistra"),
        (Right, "destra"),
        (Other, "altra altre"),
        (Each, "ogni ciascuna"),
        (All, "tutte tutti entrambe entrambi queste"),
        (Which, "quale"),
        (Beyond, "dopo"),
        (Not, "non"),
        (Ignore, "tranne eccetto"),
        (Aside, "esempio"),
        (Describe, "descrivi"),
        (Compare, "confronta differenza differenze"),
        (Relates, "stessa stesso anche tra"),
    ],
};

static RUSSIAN: Language = Language {
    the_image: "изображение",
    numbered: "изображение #",
    ordinals: &[
        "первое второе третье четвертое пятое шестое седьмое восьмое",
        "первом втором третьем четвертом пятом шестом седьмом восьмом",
        "первую вторую третью четвертую пятую шестую седьмую восьмую",
        "первой второй третьей четвертой пятой шестой седьмой восьмой",
        "первая вторая третья четвертая пятая шестая седьмая восьмая",
        "первого второго третьего четвертого пятого шестого седьмого восьмого",
        "первый второй третий четвертый пятый шестой седьмой восьмой",
        "первым вторым третьим четвертым пятым шестым седьмым восьмым",
    ],
    cardinals: &["один два три четыре", "одна две три четыре", "одном двух трех четырех"],
    words: &[
        (
            Picture,
            "изображение/изображениях/изображений/изображениями изображении изображения изображением фото \
            картинка/картинках/картинок картинки картинке картинку фотография/фотографиях фотографии фотографию \
            снимок/снимках снимке скриншот скриншоте",
        ),
        (Sheet, "страница странице страницу страницы кадр кадре слайд слайде"),
        (Thing, "рисунок рисунке график графике чек чеке товар документ документе"),
        (NumberSign, "номер"),
        (And, "и или"),
        (Through, "по"),
        (In, "на в с из"),
        (Function, "а только"),
        (Last, "последнее последнем последнюю последней последний последние последних"),
        (Penultimate, "предпоследнее предпоследнем предпоследней"),
        (Front, "первые первых"),
        (Left, "левом левое левой слева"),
        (Right, "правом правое правой справа"),
        (Other, "другое другом остальные"),
        (Each, "каждое каждом каждую каждой каждого"),
        (All, "все всех оба обоих обе эти"),
        (Which, "какое каком какой"),
        (Beyond, "после до начиная"),
        (Not, "не"),
        (Ignore, "игнорируй игнорируйте кроме пропусти"),
        (Ignored, "игнорируй игнорируйте"),
        (Use, "описывай учитывай обращай внимания"),
        (Aside, "пример"),
        (Describe, "опиши опишите"),
        (Compare, "сравни сравните разница отличается отличаются"),
        (Relates, "тоже также между"),
    ],
};
