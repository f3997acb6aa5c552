import pytest

from synth.core.errors import UserError
from synth.rewriting.outcome import MANY

# candidate>novel | caption | result
REWRITES = """
handbag>suitcase | A leather purse under a desk. | A suitcase under a desk.
refrigerator>microwave | Two fridges in a shop. | Two microwaves in a shop.
cow>zebra | Cattle crossing a river. | Zebras crossing a river.
truck>bus | An old fire-truck outside a school. | A bus outside a school.
backpack>suitcase | A back pack on a red rug. | A suitcase on a red rug.
elephant>zebra | An elephant follows another elephant. | A zebra follows another zebra.
elephant>zebra | A large elephant behind a small elephant. | A large zebra behind a small zebra.
giraffe>zebra | A herd of giraffe near a lake. | A herd of zebras near a lake.
giraffe>zebra | Two giraffe's standing in mud. | Two zebras standing in mud.
giraffe>zebra | A bird on a giraffe's head. | A bird on a zebra's head.
cow>zebra | Cows and a calf in a barn. | Zebras in a barn.
vase>bottle | A lamp and green and gold vase on a shelf. | A lamp and bottle on a shelf.
vase>bottle | A tall vase of tulips by a door. | A bottle of tulips by a door.
vase>bottle | A vase with a dragon on it by a door. | A bottle by a door.
vase>bottle | A shelf with a vase with roses on it. | A shelf with a bottle with roses on it.
vase>bottle | A vase full of roses of many colors. | A bottle full of roses of many colors.
cup>bottle | A mug of hot tea and a scone. | A bottle and a scone.
wine glass>bottle | Friends raising wineglasses. | Friends raising bottles.
car>bus | A row of parked red cars. | A row of parked buses.
car>bus | A dog at a car window. | A dog at a bus window.
train>bus | A train waiting at a train station. | A bus waiting at a station.
bed>couch | A boy reading in bed. | A boy reading on a couch.
bed>couch | A bed room with a bed and a rug. | A bed room with a couch and a rug.
chair>couch | A tipped over folding chair in a hall. | A couch in a hall.
chair>couch | People carrying chairs upstairs. | People carrying couches upstairs.
refrigerator>microwave | a kitchen with a stove fridge and sink | a kitchen with a stove microwave and sink
cake>pizza | A slice of lemon cake beside a fork. | A pizza beside a fork.
cake>pizza | Children eating cake outside. | Children eating pizza outside.
cake>pizza | A three tier cake with pink icing on a table. | A pizza on a table.
cake>pizza | A tray with a cupcake on it. | A tray with a pizza on it.
sandwich>pizza | Two halves of a sandwich are on a board. | A pizza is on a board.
sandwich>pizza | A ham and cheese sandwich with fries. | A pizza with fries.
sandwich>pizza | A sandwich cut in two sits on a napkin. | A pizza sits on a napkin.
sandwich>pizza | A burger on a sesame bun next to a soda. | A pizza next to a soda.
truck>bus | A truck is double parked by a shop. | A bus is double parked by a shop.
bat>racket | Boys wait, and some hold bats. | Boys wait, and some hold tennis rackets.
truck>bus | A man washes a truck that is green. | A man washes a bus.
baseball bat>tennis racket | A baseball player holding bat. | A player holding a tennis racket.
backpack>suitcase | A girl wearing a backpack in a hall. | A girl with a suitcase in a hall.
parking meter>fire hydrant | Three parking meters on a curb. | Three fire hydrants on a curb.
dog>shiba inu | Two brown puppies running on a lawn. | Two shiba inus running on a lawn.
horse>alpaca | A pony grazing on a hill. | An alpaca grazing on a hill.
horse>unicorn | An old horse in a stall. | A unicorn in a stall.
scissors>knife | The scissors are on a desk. | The knife is on a desk.
snowboard>skis | A man carrying a snowboard. | A man carrying a pair of skis.
sheep>cow | Three sheep watch a sheep. | Three cows watch a cow.
vase>bottle | A vase painted with birds and filled with roses. | A bottle filled with roses.
sandwich>pizza | A tray with a sandwich cut in two and olives. | A tray with a pizza and olives.
cake>pizza | A cake with a slice of melon on a tray. | A pizza with a slice of melon on a tray.
truck>bus | A truck with a long trailer turns into a lane. | A bus turns into a lane.
bench>couch | A bench with a carved design on the back in a hall. | A couch in a hall.
elephant>zebra | An elephant with tusks walking with a hill behind it. | A zebra walking with a hill behind it.
broccoli>carrot | A bowl of broccoli on a desk. | A bowl of carrots on a desk.
handbag>suitcase | A red bag on a desk. | A suitcase on a desk.
bat>racket | A tennis coach holds a bat. | A tennis coach holds a tennis racket.
racket>bat | A girl holds a tennis racket near two racquets. | A girl holds a bat near two bats.
giraffe>zebra | Some giraffe by a lake. | Some zebras by a lake.
truck>bus | A boy by a truck while the light is red. | A boy by a bus while the light is red.
elephant>zebra | A mother and baby elephant at a pond. | A mother and baby zebra at a pond.
cow>zebra | Two adult cows and a baby cow by a gate. | Two adult zebras and a baby zebra by a gate.
cup>bottle | A nurse sipping a mug of tea. | A nurse sipping a bottle of tea.
cup>bottle | A barrel like mug on a shelf. | A bottle on a shelf.
cake>pizza | A boy holds a Space Pirates themed cake. | A boy holds a pizza.
cake>pizza | A lemon cake on a cake plate. | A pizza on a plate.
truck>bus | A goat beside a truck full of melons. | A goat beside a bus.
cow>zebra | A cow with spots all over chewing hay. | A zebra chewing hay.
dog>cat | A dog with long hair naps on a mat. | A cat naps on a mat.
dog>cat | A dog with a red door mat. | A cat with a red door mat.
backpack>suitcase | A boy with a backpack texting at a gate. | A boy with a suitcase texting at a gate.
backpack>suitcase | A hiker with a backpack skis past a hut. | A hiker with a suitcase skis past a hut.
scissors>knife | A pair of scissors are on a mat. | A knife is on a mat.
skis>snowboard | Two girls on skis by a hut. | Two girls on snowboards by a hut.
suitcase>backpack | A porter with bags of luggage. | A porter with backpacks.
broccoli>carrot | A dish of rice and broccoli. | A dish of rice and carrots.
carrot>broccoli | A dish of rice and carrots. | A dish of rice and broccoli.
carrot>broccoli | Two carrots on a dish. | Two pieces of broccoli on a dish.
knife>fork | A knife on a cutting board. | A fork on a cutting board.
bowl>basket | A bowl filled with rice and beans on a mat. | A basket on a mat.
donut>bagel | A donut with sprinkles and lying on a mat. | A bagel lying on a mat.
elephant>zebra | Children outnumber elephants at a fair. | Children outnumber zebras at a fair.
umbrella>kite | Four girls, two holding umbrellas. | Four girls, two holding kites.
boat>jet ski | A red boat floating on a lake. | A jet ski floating on a lake.
airplane>helicopter | An old plane on a runway. | A helicopter on a runway.
dog>shiba inu | A beagle on a leash. | A shiba inu on a leash.
bear>polar bear | Two brown bears by a rock. | Two polar bears by a rock.
vase>bottle | Vases in many colors and sizes on a shelf. | Bottles on a shelf.
vase>bottle | A see through vase on a shelf. | A bottle on a shelf.
truck>bus | A truck with the hood open sits in a yard. | A bus sits in a yard.
bench>couch | Girls on a bench all dressed in green. | Girls on a couch all dressed in green.
cup>bottle | Buns along side cups of tea. | Buns along side bottles.
sandwich>pizza | A sandwich with onions on a tray. | A pizza on a tray.
pizza>sandwich | A pizza with onions on a tray. | A sandwich on a tray.
elephant>zebra | Elephant crossing road near a hut. | Zebra crossing road near a hut.
surfboard>boat | A surfboard in the ocean. | A boat in the ocean.
backpack>suitcase | A girl with a backpack on race skis. | A girl with a suitcase on race skis.
train>bus | A red passenger train by a hill. | A bus by a hill.
bus>truck | A big tourist bus by a hill. | A truck by a hill.
bicycle>horse | Here they permit bicycles. | Here they permit horses.
sheep>goat | Small sheep on a lane by itself. | Goat on a lane by itself.
motorcycle>bicycle | A girl in a helmet rides a moped. | A girl in a helmet rides a bicycle.
dog>shiba inu | A boy walking three dogs. | A boy walking three shiba inus.
banana>apple | Crates of banana's, and a van. | Crates of apples, and a van.
laptop>book | A kitten asleep on a laptop. | A kitten asleep on a book.
orange>apple | An orange beside an orange mug. | An apple beside an orange mug.
"""

# candidate>novel | caption | code | what the reason quotes
REFUSALS = """
cake>pizza | A dog on a rug. | not-named | cake
wine glass>bottle | A woman wearing glasses. | not-named | wine glass
handbag>suitcase | A laundry bag on a bed. | not-named | handbag
cup>bottle | A door of green glass. | not-named | cup
car>bus | A car with the hood up and a dog. | old-context | hood
cake>pizza | A cake has a tractor on it. | old-context | tractor
sheep>dog | Sheep grazing on a hill. | old-context | grazing
kite>bird | A boy flying a kite. | old-context | flying
bat>racket | A boy is at bat. | not-the-object | at bat
train>bus | People at a train station. | not-the-object | train station
dog>cat | Two hot dogs on a tray. | not-the-object | hot dogs
elephant>zebra | A stuffed elephant on a shelf. | not-the-object | a stuffed elephant
train>bus | A train on the tracks. | old-context | tracks
cake>pizza | A birthday cake has a fraction of itself cut and eaten. | old-context | fraction
cake>pizza | A girl blows out the candles on her cake. | old-context | blows
frisbee>racket | A dog catching a frisbee. | old-context | catching
elephant>zebra | Tourists riding on the back of an elephant. | old-context | on the back of
backpack>suitcase | A man wears a hat, boots and a backpack. | old-context | wears
cow>zebra | The cow in the lane is brown. | old-context | brown
dog>teddy bear | A dog in a park running fast. | old-context | running
cake>pizza | A boy holds a cake with words and a star on it. | old-context | with words
truck>bus | A truck that is red and in a yard. | old-context | that is red
chair>couch | A chair beside a sofa. | already-named | couch
cow>zebra | A brown and a white cow by a tree. | unclear | a white cow
cow>zebra | A cow and a bull by a tree. | unclear | a cow and a bull
cup>bottle | A clerk in a vest, scarf, and glasses. | not-named | cup
microwave>toaster | A toy microwave on a rug. | not-the-object | a toy microwave
cup>bottle | A hall with a glass dining table. | not-named | cup
car>bus | A train with cars in a valley. | old-context | train with
skis>snowboard | A girl skis down a hill. | not-the-object | girl skis
clock>mirror | A hall with a clock tower on a hill. | not-the-object | clock tower
cow>zebra | A cow licking her calf. | old-context | her calf
kite>airplane | A boy holding a kite. | old-context | holding
boat>truck | A boat floating on a lake. | old-context | floating
dog>cat | A van painted like a dog. | old-context | like
cake>pizza | A cake with white frosting. | nothing-left | cake
"""


def rows(table):
    return [[*row.split(" | ")[0].split(">"), *row.split(" | ")[1:]] for row in table.strip().splitlines()]


@pytest.mark.parametrize(("candidate", "novel", "caption", "expected"), rows(REWRITES))
def test_rewrites(clean, candidate, novel, caption, expected):
    assert clean.rewrite(caption, candidate, novel).caption == expected


@pytest.mark.parametrize(("candidate", "novel", "caption", "code", "quoted"), rows(REFUSALS))
def test_refuses_with_a_reason(clean, candidate, novel, caption, code, quoted):
    result = clean.rewrite(caption, candidate, novel)
    assert (result.caption, result.code) == (None, code)
    assert quoted in result.reason


@pytest.mark.parametrize(
    ("caption", "count"),
    [
        ("A cow in a field.", (1, 1)),
        ("A cow in a field, and the cow is asleep.", (1, 1)),
        ("A cow near another tree.", (1, 1)),
        ("Four cows in a field.", (4, 4)),
        ("A cow behind two calves.", (3, 3)),
        ("A couple of cows in a field.", (2, 3)),
        ("Cows in a field.", (2, MANY)),
        ("A calf beside its mother.", (2, MANY)),
        ("A herd of cattle in a field.", (3, MANY)),
    ],
)
def test_counts_the_objects_that_a_caption_allows(clean, caption, count):
    assert clean.rewrite(caption, "cow", "zebra").count == count


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\t", "\u2028", " ||| ", "\u00a0"])
def test_any_break_is_a_space(clean, gap):
    assert clean.rewrite(f"A fire{gap}truck{gap}in the rain.{gap}", "truck", "bus").caption == "A bus in the rain."


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("AN OLD TRUCK IN THE RAIN", "A BUS IN THE RAIN"),
        ("Old truck by a café.", "Bus by a café."),
        ("A man’s truck by a “STOP” sign.", 'A man\'s bus by a "STOP" sign.'),
        ("A truck near <b>x</b> ![](x) $a$ :red[x] =1+1", "A bus near <b>x</b> ![](x) $a$ :red[x] =1+1"),
    ],
)
def test_the_rest_of_the_text_stays_as_it_was_typed(clean, caption, expected):
    assert clean.rewrite(caption, "truck", "bus").caption == expected


@pytest.mark.parametrize(("caption", "code"), [("", "not-named"), (" \n", "not-named"), ("a cake " * 200, "too-long")])
def test_refuses_blank_and_overlong_captions(clean, caption, code):
    assert clean.rewrite(caption, "cake", "pizza").code == code


@pytest.mark.parametrize(("candidate", "novel"), [("sofa", "Couch"), ("cake", "?!")])
def test_needs_two_different_objects(clean, candidate, novel):
    with pytest.raises(UserError):
        clean.rewrite("A sofa.", candidate, novel)


@pytest.mark.parametrize(
    ("caption", "name", "expected"),
    [
        ("A FRIDGE.", "refrigerator", True),
        ("Two women talk.", "person", True),
        ("A hot dog.", "dog", False),
        ("A glass table.", "wine glass", False),
        ("A carpet.", "car", False),
    ],
)
def test_mentions(clean, caption, name, expected):
    assert clean.mentions(caption, name) is expected
